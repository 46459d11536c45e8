import { expect, test, vi } from "vitest";
import { changedMarks, merged, sameMarks } from "../../api/merge";
import type { Label, Task, Work } from "../../api/types";
import { categoryChanges, toggled } from "./categories";
import { changesOtherLabels } from "./difference";
import { disputesOf } from "./disputes";
import { Labels } from "./labels";

vi.mock("../../i18n", () => ({ t: (message: string) => message }));

const category = (name: string, group = "") =>
  ({ name, group, kind: "category", multiple: !group, key: "", attributes: [] as unknown }) as Label;
const [admission, discharge, urgent] = [category("入院", "类型"), category("出院", "类型"), category("急")];
const labels = new Labels([admission, discharge, urgent]);
const work = (categories: string[], more = {}): Work => ({
  entities: [],
  relations: [],
  categories,
  ...more,
});

test("a category displaces its rival, and a suggested one is confirmed before it is taken off", () => {
  const suggested = work(["入院", "急"], { category_confidence: { 入院: 0.6 } });
  expect(toggled(suggested, labels, discharge)).toEqual(work(["急", "出院"]));
  const confirmed = toggled(suggested, labels, admission);
  expect(confirmed).toEqual(work(["急", "入院"]));
  expect([changedMarks(suggested, confirmed), sameMarks(suggested, confirmed)]).toEqual([["#入院"], true]);
  expect(toggled(confirmed, labels, admission)).toEqual(work(["急"]));
});

test("an imported suggestion has no confidence, and is confirmed in the same way", () => {
  const suggested = work(["入院", "急"], { suggested_categories: ["入院", "急"] });
  const confirmed = toggled(suggested, labels, admission);
  expect(confirmed).toEqual(work(["急", "入院"], { suggested_categories: ["急"] }));
  const touched = changedMarks(suggested, confirmed);
  expect(merged(suggested, confirmed, touched).suggested_categories).toEqual(["急"]);
});

test("another category of one group is one change, which a backfill of other labels may not make", () => {
  const [before, after] = [work(["入院"]), work(["急", "出院"])];
  expect(categoryChanges(labels, before, after)).toEqual([
    { before: "入院", after: "出院" },
    { after: "急" },
  ]);
  expect(changesOtherLabels(before, after, ["急"])).toBe(true);
  expect(changesOtherLabels(before, work(["入院", "急"]), ["急"])).toBe(false);
});

test("two tabs each decide the categories that they touched", () => {
  const [start, ours, theirs] = [work(["入院"]), work(["出院"]), work(["入院", "急"])];
  expect(merged(theirs, ours, changedMarks(start, ours)).categories).toEqual(["急", "出院"]);
});

test("rivals are one dispute, and any other category is one of its own", () => {
  const category_disputes = ["入院", "急", "出院"].map((label) => ({ label, votes: 1 }));
  const disputes = disputesOf({ category_disputes } as Task, labels);
  const outcomes = disputes.map(({ options }) => options.map(({ take }) => take(work(["入院"])).categories));
  expect(outcomes).toEqual([
    [["入院"], ["出院"], []],
    [["入院", "急"], ["入院"]],
  ]);
});
