/** What an adjudicator or a reviewer must decide, as choices that each take one key. */
import type { Entity, Task, Work } from "../../api/types";
import { overlaps } from "../../text/stretch";
import { confirmed, placeOf, same, sameRelation, withEntity, without, withRelation } from "./answers";

export interface Option {
  /** None: nothing is marked here. */
  entities: Entity[];
  relation?: string;
  /** In a review: whose reading this is. */
  origin?: "As accepted" | "Model";
  votes?: number;
  proposed?: boolean;
  take: (work: Work) => Work;
}

export interface Dispute {
  start: number;
  end: number;
  options: Option[];
}

function amongEntities(start: number, end: number, options: Omit<Option, "take">[]): Dispute {
  const all = options.flatMap(({ entities }) => entities);
  const taking = (entities: Entity[]) => (work: Work) => {
    const lost = (entity: Entity) =>
      all.some((e) => same(e, entity)) && !entities.some((e) => same(e, entity));
    const taken = entities.map(confirmed).reduce(withEntity, without(work, lost));
    // Options may differ only in their attributes.
    const fresh = (old: Entity) => confirmed(entities.find((entity) => same(entity, old)) ?? old);
    return { ...taken, entities: taken.entities.map(fresh) };
  };
  return { start, end, options: options.map((option) => ({ ...option, take: taking(option.entities) })) };
}

function aboutRelation({
  head,
  tail,
  label,
  ...votes
}: NonNullable<Task["relation_disputes"]>[number]): Dispute {
  const link = (work: Work) => ({ head: placeOf(work, head), tail: placeOf(work, tail), label });
  const yes = (work: Work) => {
    const withEnds = [head, tail].reduce(withEntity, work);
    return withRelation(withEnds, link(withEnds));
  };
  const no = (work: Work) => ({
    ...work,
    relations: work.relations.filter((r) => !sameRelation(r, link(work))),
  });
  const options = [
    { entities: [head, tail], relation: label, ...votes, take: yes },
    { entities: [], take: no },
  ];
  return { start: Math.min(head.start, tail.start), end: Math.max(head.end, tail.end), options };
}

export function disputesOf(task: Task): Dispute[] {
  if (task.done) return [];
  const doubts = (task.doubts ?? []).map((doubt) => {
    const accepted = task.entities.filter((entity) => overlaps(entity, doubt));
    const model = accepted.some((entity) => same(entity, doubt)) ? [] : [doubt];
    return amongEntities(doubt.start, doubt.end, [
      { entities: accepted, origin: "As accepted" },
      { entities: model, origin: "Model" },
    ]);
  });
  return [
    ...(task.disputes ?? []).map(({ start, end, options }) => amongEntities(start, end, options)),
    ...(task.relation_disputes ?? []).map(aboutRelation),
    ...doubts,
  ];
}
