/** Two answers as one, in which what only one of them has is marked. */
import type { Answer, Entity, Note, Relation } from "../../api/types";
import { overlaps } from "../../text/stretch";
import { type CategoryChange, categoryChanges } from "./categories";
import type { Labels } from "./labels";

export type Change = "added" | "removed" | "proposed";

export interface Marked {
  entities: (Entity & { change?: Change })[];
  relations: (Relation & { change?: Change })[];
}

const identity = ({ start, end, label, attributes = {} }: Entity) =>
  JSON.stringify([start, end, label, Object.entries(attributes).sort()]);

export function difference(before: Answer, after: Answer): Marked {
  const entities = new Map<string, Marked["entities"][number]>();
  const relations = new Map<string, Marked["relations"][number]>();
  for (const [answer, change] of [
    [before, "removed"],
    [after, "added"],
  ] as const) {
    const ids = answer.entities.map(identity);
    answer.entities.forEach((entity, at) => {
      const id = ids[at] as string;
      entities.set(id, { ...entity, change: entities.has(id) ? undefined : change });
    });
    const places = new Map([...entities.keys()].map((id, at) => [id, at]));
    for (const relation of answer.relations) {
      const [head = 0, tail = 0] = [relation.head, relation.tail].map((end) =>
        places.get(ids[end] as string),
      );
      const id = `${head} ${tail} ${relation.label}`;
      relations.set(id, {
        head,
        tail,
        label: relation.label,
        change: relations.has(id) ? undefined : change,
      });
    }
  }
  return { entities: [...entities.values()], relations: [...relations.values()] };
}

export interface Correction {
  /** What its note names it by. */
  place: Note;
  before?: Entity;
  after?: Entity;
  category?: CategoryChange;
  link?: { head: Entity; tail: Entity; label: string; change?: Change };
}

/** An entity that was removed and one that was added over it are one correction. */
export function corrections(labels: Labels, before: Answer, after: Answer): Correction[] {
  const { entities, relations } = difference(before, after);
  const removed = entities.filter(({ change }) => change === "removed");
  const found: Correction[] = [];
  for (const entity of entities.filter(({ change }) => change === "added")) {
    const at = removed.findIndex((old) => overlaps(old, entity));
    const [old] = at < 0 ? [] : removed.splice(at, 1);
    found.push({ place: { start: entity.start, end: entity.end }, before: old, after: entity });
  }
  found.push(...removed.map((old) => ({ place: { start: old.start, end: old.end }, before: old })));
  for (const { change, label, ...ends } of relations) {
    const [head, tail] = [entities[ends.head], entities[ends.tail]];
    if (!change || !head || !tail || head.change || tail.change) continue;
    found.push({
      place: { start: head.start, end: head.end, relation: true, tail: { start: tail.start, end: tail.end } },
      link: { head, tail, label, change },
    });
  }
  const categories = categoryChanges(labels, before, after).map((category) => ({
    place: { category: category.after ?? category.before },
    category,
  }));
  return [...categories, ...found.sort((one, other) => (one.place.start ?? 0) - (other.place.start ?? 0))];
}

const keyOf = ({ start, end, relation, tail, category }: Note) =>
  [category, start, end, !!relation, tail?.start, tail?.end].join();

/** Whether two notes are about the same correction. */
export const samePlace = (one: Note, other: Note) => keyOf(one) === keyOf(other);

/** Whether an edit changes an entity, a relation or a category that involves none of these labels. */
export function changesOtherLabels(before: Answer, after: Answer, labels: string[]): boolean {
  const { entities, relations } = difference(before, after);
  const other = (label = "") => !labels.includes(label);
  const others = ({ categories = [] }: Answer) => JSON.stringify(categories.filter(other).sort());
  return (
    others(before) !== others(after) ||
    entities.some(({ change, label }) => change && other(label)) ||
    relations.some(
      ({ change, label, head, tail }) =>
        change && [label, entities[head]?.label, entities[tail]?.label].every(other),
    )
  );
}
