import { expect, test } from "vitest";
import type { LayoutPart } from "../api/types";
import { blocks, inRows, type TextBlock } from "./blocks";
import { Offsets } from "./offsets";
import { mentions, snapped, trimmed } from "./stretch";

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

test.each([
  ["Fly to New York today", 8, 13, "New York"],
  ["每日30mg口服", 2, 3, "30"],
  ["罗马vsac米兰", 4, 8, "ac米兰"],
  ["青禾公司", 1, 3, "禾公"],
])("a selection in %j snaps to words only in spaced scripts", (words, start, end, expected) => {
  const text = new Offsets(words);
  const found = snapped(text, { start, end });
  expect(found && text.slice(found.start, found.end)).toBe(expected);
});

test("a mention is not part of a longer word", () => {
  expect(mentions(new Offsets("😀Rome, Romex, Rome"), "Rome").map(({ start }) => start)).toEqual([1, 14]);
});

test.each(["😀", "青禾公司。", "line\r\n", "a word. "])("blocks of %j make up the whole text", (unit) => {
  const text = new Offsets(unit.repeat(1001));
  const pieces = blocks(text).map(({ start, end }) => text.slice(start, end));
  expect(pieces.join("")).toBe(text.text);
  expect(pieces.length).toBeGreaterThan(1);
  expect(pieces.every((piece) => piece.endsWith(unit))).toBe(true);
});

test("a heading, a list item and each cell of a table get a block, and no character is lost", () => {
  const text = new Offsets("😀合同\n前言\n1. 甲方\n名称\t金额\n\t五百万元整\n完");
  const layout: LayoutPart[] = [
    { kind: "heading", start: 0, end: 3 },
    { kind: "item", start: 7, end: 9 },
    { kind: "row", start: 13, end: 18 },
    { kind: "row", start: 19, end: 25 },
    { kind: "row", start: 99, end: 120 },
  ];
  const words = ({ start, end }: TextBlock) => text.slice(start, end);
  const lines = inRows(blocks(text, layout));
  expect(lines.map((line) => ("cells" in line ? line.cells.map(words) : words(line)))).toEqual([
    "😀合同\n",
    "前言\n",
    "1. 甲方\n",
    ["名称\t", "金额\n"],
    ["\t", "五百万元整\n"],
    "完",
  ]);
  expect(lines[3]).toMatchObject({ columns: [4, 7] });
});
