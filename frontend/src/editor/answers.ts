/** Changes to an answer. Each gives a new one, with its relations still on the same entities. */
import type { Answer, Entity } from "../api/types";

export function same(one: Entity, other: Entity): boolean {
  return one.start === other.start && one.end === other.end && one.label === other.label;
}

export function withEntity(answer: Answer, entity: Entity): Answer {
  if (answer.entities.some((other) => same(other, entity))) return answer;
  return { ...answer, entities: [...answer.entities, entity] };
}

export function withoutEntity({ entities, relations }: Answer, index: number): Answer {
  const shifted = (at: number) => (at > index ? at - 1 : at);
  return {
    entities: entities.filter((_entity, at) => at !== index),
    relations: relations
      .filter(({ head, tail }) => head !== index && tail !== index)
      .map((relation) => ({ ...relation, head: shifted(relation.head), tail: shifted(relation.tail) })),
  };
}

export function relabelled(answer: Answer, index: number, label: string): Answer {
  const entities = answer.entities.map((old, at) =>
    at === index ? { start: old.start, end: old.end, label } : old,
  );
  return { ...answer, entities };
}
