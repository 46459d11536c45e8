import { expect, test } from "vitest";
import { densityOf, isLong } from "../state/density";
import { Rows } from "./rows";

const plain = new Rows(densityOf("", true), true);

test("only the lines with marks get room, and keep it", () => {
  const rows = plain
    .grownTo({ tags: [0, 1], arcs: [0, 5], empty: [] })
    .grownTo({ tags: [], arcs: [], empty: [] });
  const tops = [0, 1, 2, 3, 9].map((line) => rows.top(line));
  expect(tops).toEqual([0, 26 + 5 * 19, 52 + 6 * 19, 78 + 6 * 19, 234 + 6 * 19]);
  expect(tops.map((top) => rows.lineAt(top + 13))).toEqual([0, 1, 2, 3, 9]);
});

test("an empty line serves as room for the tags above it", () => {
  const { gaps } = plain.grownTo({ tags: [2], arcs: [], empty: [1] });
  expect(gaps).toEqual([0, 0, 2 * 19 - 26]);
});

test("in a short text, a line's first entity and relation move nothing", () => {
  const rows = new Rows(densityOf("", isLong("青禾位于合肥")), true);
  expect(rows.grownTo({ tags: [1], arcs: [1], empty: [] }).top(1)).toBe(rows.top(1));
});
