/** The order in which Tab goes through a task's marks. */
import type { Entity } from "../../api/types";
import type { Pick, TaskState } from "./taskState";

/** What Tab visits: doubtful entities, the others, then relations. While linking: the possible ends. */
function stopsOf(state: TaskState): Pick[] {
  const { entities, relations } = state.work;
  const late = ({ start }: Entity) => Number(!state.early.has(start));
  const head = entities[state.linking ?? -1];
  const stops = entities
    .map((entity, index) => ({ entity, index, kind: "entity" as const }))
    .filter(({ entity }) => !state.hidden.includes(entity.label))
    .filter(({ entity }) => !head || state.mayLink(head, entity))
    .sort(({ entity: a }, { entity: b }) => late(a) - late(b) || a.start - b.start || b.end - a.end);
  return head
    ? stops
    : [
        ...stops,
        ...relations.flatMap(({ label }, index) =>
          state.hidden.includes(label) ? [] : { kind: "relation" as const, index },
        ),
      ];
}

/** Past either end nothing is picked, and it gives false. */
export function visit(state: TaskState, by: 1 | -1): boolean {
  const stops = stopsOf(state);
  const to =
    stops.findIndex(({ kind, index }) => kind === state.active?.kind && index === state.active.index) + by;
  const stop = state.linking === null ? stops[to] : stops.at(to % stops.length);
  state.pick(stop?.index ?? -1, stop?.kind);
  return !!stop;
}

export function toNextSuggestion(state: TaskState) {
  const open = ({ kind, index }: Pick) =>
    kind === "entity" &&
    [state.work.entities[index] as Entity].some((e) => state.suggested(e) || state.doubtful(e));
  state.pick(stopsOf(state).find(open)?.index ?? -1);
}
