import { expect, test, vi } from "vitest";
import type { Task } from "../../api/types";
import { disputesOf } from "./disputes";
import { Labels } from "./labels";

vi.mock("../../i18n", () => ({ t: (message: string) => message }));

test("where the two models disagree, taking one reading removes the other, and confirms nothing else", () => {
  const [model, llm] = [5, 2].map((end) => [{ start: 0, end, label: "LOC" }]);
  const task = { disagreements: [{ start: 0, end: 5, model, llm }] } as Task;
  const [dispute] = disputesOf(task, new Labels([]));
  const elsewhere = { start: 7, end: 9, label: "LOC", confidence: 0.5 };
  const work = { entities: [...(llm ?? []), elsewhere], relations: [] };
  for (const [at, { origin, take }] of (dispute?.options ?? []).entries()) {
    expect(origin).toBe(["Model", "LLM"][at]);
    expect(
      take(work)
        .entities.map((each) => each.end)
        .sort(),
    ).toEqual([[5, 2][at], 9]);
    expect(take(work).entities).toContain(elsewhere);
  }
  expect(dispute?.options).toHaveLength(2);
});
