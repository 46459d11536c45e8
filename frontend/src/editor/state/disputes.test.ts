import { expect, test, vi } from "vitest";
import type { Task } from "../../api/types";
import { disputesOf } from "./disputes";
import { Labels } from "./labels";

vi.mock("../../i18n", () => ({ t: (message: string) => message }));

test("where the two models disagree, taking one reading removes the other", () => {
  const [model, llm] = [5, 2].map((end) => [{ start: 0, end, label: "LOC" }]);
  const task = { disagreements: [{ start: 0, end: 5, model, llm }] } as Task;
  const [dispute] = disputesOf(task, new Labels([]));
  const work = { entities: llm ?? [], relations: [] };
  expect(dispute?.options.map(({ origin, take }) => [origin, take(work).entities.map((e) => e.end)])).toEqual(
    [
      ["Model", [5]],
      ["LLM", [2]],
    ],
  );
});
