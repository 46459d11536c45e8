/** Changes to an answer. Each gives a new one, with its relations still on the same entities. */
import type { Answer, Entity, Relation } from "../../api/types";

export function same(one: Entity, other: Entity): boolean {
  return one.start === other.start && one.end === other.end && one.label === other.label;
}

export function placeOf({ entities }: Answer, entity: Entity): number {
  return entities.findIndex((other) => same(other, entity));
}

/** As a person's own: without a machine's source and confidence. */
export function confirmed({ start, end, label, attributes }: Entity): Entity {
  return { start, end, label, attributes };
}

export function withEntity<A extends Answer>(answer: A, entity: Entity): A {
  return placeOf(answer, entity) < 0 ? { ...answer, entities: [...answer.entities, entity] } : answer;
}

export function without<A extends Answer>(
  answer: A,
  unwanted: (entity: Entity, index: number) => boolean,
): A {
  const entities: Entity[] = [];
  const places = answer.entities.map((entity, at) => (unwanted(entity, at) ? -1 : entities.push(entity) - 1));
  const relations = answer.relations
    .map((relation) => ({
      ...relation,
      head: places[relation.head] ?? -1,
      tail: places[relation.tail] ?? -1,
    }))
    .filter(({ head, tail }) => head >= 0 && tail >= 0);
  return { ...answer, entities, relations };
}

export function replaced<A extends Answer>(answer: A, index: number, entity: Entity): A {
  return { ...answer, entities: answer.entities.with(index, entity) };
}

export function sameRelation(one: Relation, other: Relation): boolean {
  return one.head === other.head && one.tail === other.tail && one.label === other.label;
}

/** What names a relation however the entities are ordered. */
export function relationKey({ entities }: Answer, { head, tail, label }: Relation): string {
  const ends = [entities[head], entities[tail]].map((end) => [end?.start, end?.end]);
  return JSON.stringify([label, ends]);
}

export function withRelation<A extends Answer>(answer: A, relation: Relation): A {
  if (answer.relations.some((other) => sameRelation(other, relation))) return answer;
  return { ...answer, relations: [...answer.relations, relation] };
}
