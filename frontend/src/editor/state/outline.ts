/** A document's marks as a list, and where its open suggestions lie. */
import type { Entity } from "../../api/types";
import type { Pick, TaskState } from "./taskState";

export interface Row extends Pick {
  start: number;
  words: string;
  label: string;
  suggested: boolean;
}

/** The entities and relations whose words or label hold the query: by place, or label by label. */
export function outline(state: TaskState, typed: string, byLabel: boolean): Row[] {
  const { entities, relations } = state.work;
  const rows: Row[] = [
    ...entities.map((entity, index) => ({
      kind: "entity" as const,
      index,
      start: entity.start,
      words: state.wording(entity),
      label: entity.label,
      suggested: state.suggested(entity),
    })),
    ...relations.map((relation, index) => {
      const [head, tail] = [entities[relation.head], entities[relation.tail]] as [Entity, Entity];
      const words = `${state.wording(head)} → ${state.wording(tail)}`;
      return {
        kind: "relation" as const,
        index,
        start: head.start,
        words,
        label: relation.label,
        suggested: state.suggestedRelation(relation),
      };
    }),
  ];
  const query = typed.trim().toLowerCase();
  const found = rows.filter(({ words, label }) => `${words} ${label}`.toLowerCase().includes(query));
  found.sort((one, other) => one.start - other.start);
  if (!byLabel) return found;
  const labels = [...new Set(found.map(({ label }) => label))];
  return found.sort((one, other) => labels.indexOf(one.label) - labels.indexOf(other.label));
}

/** For each hundredth of the text that has an unconfirmed suggestion: the place of one, a doubtful one if any. */
export function suggestionsByPercent(state: TaskState): Map<number, { index: number; doubtful: boolean }> {
  const found = new Map();
  state.work.entities.forEach((entity, index) => {
    const [percent, doubtful] = [
      Math.floor((entity.start * 100) / state.text.length),
      state.doubtful(entity),
    ];
    if (state.suggested(entity) && (!found.has(percent) || doubtful)) found.set(percent, { index, doubtful });
  });
  return found;
}
