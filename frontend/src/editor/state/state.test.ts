import { describe, expect, test, vi } from "vitest";
import type { Config, Entity, Label, Task } from "../../api/types";
import { corrections, difference, samePlace } from "./difference";
import { Labels } from "./labels";
import { labelMentions, rejectMentions } from "./mentions";
import { pickMisfit, warnOfMisfit } from "./misfits";
import { outline, suggestionsByPercent } from "./outline";
import { visit } from "./tabOrder";
import { TaskState } from "./taskState";

vi.mock("../../i18n", () => ({ t: (message: string) => message }));

const ORG: Entity = { start: 0, end: 2, label: "ORG" };
const LOC: Entity = { start: 4, end: 6, label: "LOC" };
const NUM: Entity = { start: 6, end: 7, label: "NUM" };
const link = (tail: number) => ({ head: 0, tail, label: "in" });
const negation = { name: "否定", kind: "choice", choices: ["是", "否"], default: "否", key: "" };

const labels = new Labels([
  ...["ORG", "LOC", "NUM"].map((name) => ({
    name,
    kind: "entity",
    attributes: name === "NUM" ? [negation] : [],
  })),
  { name: "in", kind: "relation", attributes: [], heads: ["ORG"], tails: ["LOC"] },
] as Label[]);

function open(changes: Partial<Task> = {}, { allowOverlaps = true, editable = true } = {}) {
  const task = {
    purpose: "label",
    document: { text: "青禾位于合肥3" },
    entities: [],
    relations: [],
    ...changes,
  };
  const config = { allowOverlaps, band: [0.4, 0.7] } as Config;
  return new TaskState(task as Task, changes.draft ?? null, {
    config,
    labels,
    editable,
    edited() {},
    marked() {},
  });
}

describe("a task's state", () => {
  test("undo and redo walk through the edits, and a new edit ends the redo", () => {
    const state = open();
    state.add(ORG, "ORG");
    state.add(LOC, "LOC");
    state.undo();
    expect(state.work.entities).toEqual([ORG]);
    state.redo();
    expect(state.work.entities).toEqual([ORG, LOC]);
    state.undo();
    state.add(LOC, "ORG");
    expect(state.canRedo).toBe(false);
  });

  test("removing an entity takes its relations, and keeps the others on their ends", () => {
    const state = open({ entities: [ORG, LOC, NUM], relations: [link(1), link(2)] });
    state.remove({ kind: "entity", index: 1 });
    expect(state.work.relations).toEqual([link(1)]);
  });

  test("marking a suggestion's text corrects it", () => {
    const state = open({ entities: [{ ...ORG, confidence: 0.5, source: "model" }] });
    state.add({ start: 0, end: 2 }, "LOC");
    expect(state.work.entities).toEqual([{ ...ORG, label: "LOC" }]);
  });

  test("an overlap is refused where the project forbids it", () => {
    const state = open({ entities: [ORG] }, { allowOverlaps: false });
    state.add({ start: 1, end: 3 }, "LOC");
    expect(state.work.entities).toEqual([ORG]);
    expect(state.message).toMatch("overlapping");
  });

  test("nothing changes while the task is on its way out", () => {
    const state = open({}, { editable: false });
    state.add(ORG, "ORG");
    expect(state.work.entities).toEqual([]);
  });

  test("a backfill changes only its own labels", () => {
    const state = open({ purpose: "backfill", entities: [ORG], editable_labels: ["NUM"] });
    state.remove({ kind: "entity", index: 0 });
    state.add(NUM, "NUM");
    expect(state.work.entities.map(({ label }) => label)).toEqual(["ORG", "NUM"]);
  });

  test("a default that was left unsaid is no correction", () => {
    const state = open({ purpose: "check", entities: [NUM] });
    state.change(0, { attributes: { 否定: "否" } });
    expect(corrections(labels, state.origin, state.work)).toEqual([]);
  });
});

describe("surprises", () => {
  const written = (text: string) => ({ document: { id: 1, text, meta: {} } });
  const washington = written("华盛顿说，华盛顿不会去上海。后来华盛顿走了。");
  const places = (source?: string) =>
    [0, 5, 16].map((start) => ({ start, end: start + 3, label: "LOC", source }));

  test.each([
    ["rules", true, "Once you submit"],
    [undefined, false, "not shared"],
  ])("A relabels the mentions that %s marked, and says whether it shares them", (source, shares, said) => {
    const state = open({ ...washington, entities: places(source), shares_wordings: shares });
    state.change(0, { label: "ORG" });
    labelMentions(state, { labels, marked() {} });
    expect(state.work.entities).toEqual(places().map((place) => ({ ...place, label: "ORG" })));
    expect(state.work.wordings).toEqual(shares ? [{ text: "华盛顿", label: "ORG" }] : []);
    expect(state.message).toMatch(said);
  });

  test("a suggestion is rejected everywhere, but not where it was confirmed", () => {
    const state = open({ ...washington, entities: places("rules") });
    state.change(2, {});
    state.pick(0);
    rejectMentions(state);
    expect(state.work.entities.map(({ start }) => start)).toEqual([16]);
  });

  test("a relabelled end names the relation that no longer fits, unless the task came so", () => {
    const state = open({ entities: [ORG, LOC, NUM], relations: [link(2), link(1)] });
    expect(warnOfMisfit(state)).toBe(-1);
    state.change(1, { label: "ORG" });
    expect(state.message).toMatch("does not fit");
    pickMisfit(state);
    expect(state.active).toEqual({ kind: "relation", index: 1 });
  });

  test("a pointer that rests on a tag takes no keys from a picked entity", () => {
    const state = open({ entities: [ORG, LOC] });
    state.pick(0);
    state.hovered = { kind: "entity", index: 1 };
    expect(state.entity).toEqual(ORG);
  });

  test("an edge passes over a joined emoji in one step", () => {
    const state = open({ ...written("青禾👩\u200d🔬在"), entities: [ORG] });
    state.pick(0);
    state.nudge("end", 1);
    expect(state.entity?.end).toBe(5);
    state.nudge("end", -1);
    expect(state.entity?.end).toBe(2);
  });

  test("a confirmed relation stays so in the draft", () => {
    const task = {
      entities: [ORG, LOC].map((entity) => ({ ...entity, source: "model" })),
      relations: [link(1)],
    };
    const state = open(task);
    expect(state.suggestedRelation(link(1))).toBe(true);
    state.confirmRelation(link(1));
    expect(open({ ...task, draft: state.work }).suggestedRelation(link(1))).toBe(false);
  });
});

describe("a card's slot", () => {
  const slot = labels.relations[0] as Label;

  test("a new entity fills it in one step, and the card stays", () => {
    const state = open({ entities: [ORG] });
    state.openSlot(0, slot);
    state.fillSlot(LOC);
    expect([state.work, state.entity, state.slot]).toEqual([
      { entities: [ORG, LOC], relations: [link(1)] },
      ORG,
      null,
    ]);
    state.undo();
    expect(state.work).toEqual({ entities: [ORG], relations: [] });
  });

  test("it stays open for another try after an entity that does not fit", () => {
    const state = open({ entities: [ORG, NUM] });
    state.openSlot(0, slot);
    state.fillSlot(NUM);
    expect([state.work.relations, state.slot]).toEqual([[], slot]);
  });
});

describe("the list of marks", () => {
  const entities = [{ ...NUM, label: "ORG" }, { ...LOC, source: "model" }, ORG];
  const task = { entities, relations: [{ head: 2, tail: 1, label: "in" }] };

  test("goes by place or by label, and filters", () => {
    const words = (query: string, byLabel: boolean) =>
      outline(open(task), query, byLabel).map((row) => row.words);
    expect(words("", false)).toEqual(["青禾", "青禾 → 合肥", "合肥", "3"]);
    expect(words("", true)).toEqual(["青禾", "3", "青禾 → 合肥", "合肥"]);
    expect([words("合肥", false), words("org", false)]).toEqual([
      ["青禾 → 合肥", "合肥"],
      ["青禾", "3"],
    ]);
  });

  test("Tab passes over a hidden label, which shows again when it is used", () => {
    const state = open(task);
    state.hide("ORG", true);
    visit(state, 1);
    expect(state.entity?.label).toBe("LOC");
    state.add({ start: 2, end: 3 }, "ORG");
    expect(state.hidden).toEqual([]);
  });

  test("the strip shows a suggestion until it is confirmed", () => {
    const state = open(task);
    expect([...suggestionsByPercent(state)]).toEqual([[57, { index: 1, doubtful: false }]]);
    state.change(1, {});
    expect(suggestionsByPercent(state).size).toBe(0);
  });
});

describe("disputes", () => {
  const option = (entity: Entity) => ({ entities: [entity], votes: 1, proposed: false });

  test("taking another option replaces the one taken before", () => {
    const other = { ...ORG, label: "LOC" };
    const state = open({ disputes: [{ start: 0, end: 2, options: [option(ORG), option(other)] }] });
    state.take(0, 0);
    expect(state.dispute).toBe(-1);
    state.take(0, 1);
    expect(state.work.entities).toEqual([other]);
  });

  test("a relation brings its ends", () => {
    const state = open({
      relation_disputes: [{ head: ORG, tail: LOC, label: "in", votes: 1, proposed: false }],
    });
    state.take(0, 0);
    expect(state.work).toEqual({ entities: [ORG, LOC], relations: [link(1)] });
  });
});

describe("differences", () => {
  test("what only one answer has is marked", () => {
    const { entities } = difference(
      { entities: [ORG, LOC], relations: [] },
      { entities: [NUM, ORG], relations: [] },
    );
    expect(entities.map(({ change }) => change)).toEqual([undefined, "removed", "added"]);
  });

  test("a moved edge is one correction", () => {
    const moved = { ...ORG, end: 3 };
    expect(
      corrections(labels, { entities: [ORG], relations: [] }, { entities: [moved], relations: [] }),
    ).toMatchObject([{ before: ORG, after: moved }]);
  });

  test("two relations of one entity each have a note of their own", () => {
    const entities = [ORG, LOC, NUM];
    const places = corrections(
      labels,
      { entities, relations: [link(1), link(2)] },
      { entities, relations: [] },
    ).map(({ place }) => place);
    expect(places.map((one) => places.filter((other) => samePlace(one, other)).length)).toEqual([1, 1]);
  });
});
