/** Relations whose ends have labels that they do not allow. */
import type { Entity, Relation, Work } from "../../api/types";
import { t } from "../../i18n";
import { same } from "./answers";
import type { TaskState } from "./taskState";

/** Whether its ends have labels that it does not allow. One that the task came with may stay. */
export function misfit(state: TaskState, relation: Relation): boolean {
  const ends = ({ entities }: Work, { head, tail }: Relation) => [entities[head], entities[tail]] as const;
  const [head, tail] = ends(state.work, relation);
  if (!head || !tail || state.labels.fitting(head, tail).some(({ name }) => name === relation.label))
    return false;
  return !state.origin.relations.some((old) => {
    const [from, to] = ends(state.origin, old);
    return old.label === relation.label && from && to && same(from, head) && same(to, tail);
  });
}

/** Names the first such relation, and gives its place or -1. */
export function warnOfMisfit(state: TaskState): number {
  const index = state.work.relations.findIndex((relation) => misfit(state, relation));
  const relation = state.work.relations[index];
  if (relation)
    state.message = t("{relation} does not fit the labels of its ends. Change one of them, or delete it.", {
      relation: triple(state, relation),
    });
  return index;
}

export function pickMisfit(state: TaskState) {
  const index = warnOfMisfit(state);
  if (index >= 0) [state.active, state.hovered] = [{ kind: "relation", index }, null];
}

function triple(state: TaskState, { head, tail, label }: Relation): string {
  const [from, to] = [head, tail].map((end) => state.wording(state.work.entities[end] as Entity));
  return `${from} → ${to} · ${label}`;
}
