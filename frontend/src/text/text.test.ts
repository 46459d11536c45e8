import { expect, test } from "vitest";
import { Offsets } from "./offsets";
import { trimmed } from "./stretch";

test.each([
  ["🙂𠀀字碑在洛阳。", "洛阳", 5],
  ["👩\u200d🔬到了南京", "南京", 5],
  ["通知\r\n地点：\r\n西安", "西安", 9],
])("%j counts code points", (text, word, start) => {
  const offsets = new Offsets(text);
  expect(offsets.toPoint(text.indexOf(word))).toBe(start);
  expect(offsets.slice(start, start + 2)).toBe(word);
});

test("every code point survives the trip to units and back", () => {
  const offsets = new Offsets("a😀𠮷b\r\n😀");
  for (let point = 0; point <= offsets.length; point++) {
    expect(offsets.toPoint(offsets.toUnit(point))).toBe(point);
  }
});

test("a selection drops the blanks at its edges", () => {
  const text = new Offsets("去\u3000苏州 开会");
  expect(trimmed(text, { start: 1, end: 5 })).toEqual({ start: 2, end: 4 });
  expect(trimmed(text, { start: 1, end: 2 })).toBeNull();
});
