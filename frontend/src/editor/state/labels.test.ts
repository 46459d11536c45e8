import { expect, test } from "vitest";
import type { Label } from "../../api/types";
import { keyOf } from "../input/keyNames";
import { Labels, search } from "./labels";

const label = (name: string, more: Partial<Label> = {}) =>
  ({ name, kind: "entity", key: "", initials: "", group: "", attributes: [], ...more }) as Label;

test("each of 40 labels has a key or a pair of its own, which a new label leaves alone", () => {
  const negation = {
    name: "否定",
    kind: "choice" as const,
    choices: ["是"],
    default: "",
    required: false,
    key: "x",
  };
  const forty = Array.from({ length: 40 }, (_each, at) =>
    label(`L${at}`, { key: "12345678z"[at] ?? "", attributes: [negation] }),
  );
  const keys = (labels: Label[]) => new Labels(labels).entities.map(({ key }) => key);
  expect(new Set(keys(forty)).size).toBe(40);
  expect(keys(forty).slice(8, 11)).toEqual(["z", "c1", "c2"]);
  expect(keys([...forty, label("new")]).slice(0, 40)).toEqual(keys(forty));
});

test.each([
  ["jb", "疾病"],
  ["j'b", "疾病"],
  ["jibing", "疾病"],
  ["ji'bing", "疾病"],
  ["jibin", "疾病"],
  ["zhengzhuang", "症状"],
  ["zhzh", "症状"],
  ["renming", "人名"],
  ["z1", "人名"],
  ["drug n", "drug name"],
])("the palette finds %s", (typed, name) => {
  const labels = [
    label("疾病", { initials: "jb" }),
    label("症状", { initials: "zz" }),
    label("人名", { initials: "rm", key: "z1" }),
    label("drug name"),
  ];
  expect(search(labels, typed).map((each) => each.name)).toEqual([name]);
});

test.each([
  ["Process", "Digit2", false, "2"],
  ["Process", "KeyA", false, "a"],
  ["Process", "Enter", false, "Enter"],
  ["】", "BracketRight", false, "]"],
  ["、", "Backslash", false, "/"],
  ["？", "Slash", true, "?"],
  ["A", "KeyQ", true, "a"],
  ["ArrowLeft", "Numpad4", false, "ArrowLeft"],
])("%s on %s is read by its key", (key, code, shiftKey, expected) => {
  expect(keyOf({ key, code, shiftKey })).toBe(expected);
});
