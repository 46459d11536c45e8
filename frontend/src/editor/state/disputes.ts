/** What an adjudicator or a reviewer must decide, and where else to look first, as choices that each take one key. */
import type { Entity, Task, Work } from "../../api/types";
import { overlaps } from "../../text/stretch";
import { confirmed, placeOf, same, sameRelation, withEntity, without, withRelation } from "./answers";
import { withCategory } from "./categories";
import type { Labels } from "./labels";

export interface Option {
  /** None: nothing is marked here. */
  entities: Entity[];
  relation?: string;
  category?: string;
  /** In place of its number. A category keeps the key that the bar shows for it. */
  key?: string;
  /** Outside an adjudication: whose reading this is. */
  origin?: "As accepted" | "Model" | "LLM" | "Your answer" | "As a checker corrected it elsewhere";
  votes?: number;
  proposed?: boolean;
  take: (work: Work) => Work;
}

export interface Dispute {
  start: number;
  end: number;
  options: Option[];
}

export const optionKey = ({ key }: Option, place: number): string => key ?? String(place + 1);

function amongEntities(start: number, end: number, options: Omit<Option, "take">[]): Dispute {
  const all = options.flatMap(({ entities }) => entities);
  const taking = (entities: Entity[]) => (work: Work) => {
    const lost = (entity: Entity) =>
      all.some((e) => same(e, entity)) && !entities.some((e) => same(e, entity));
    const taken = entities.map(confirmed).reduce(withEntity, without(work, lost));
    // Options may differ only in their attributes.
    const fresh = (old: Entity) => entities.map(confirmed).find((entity) => same(entity, old)) ?? old;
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

/** One dispute for each group that allows one category, and one for each other category. */
function aboutCategories(task: Task, labels: Labels): Dispute[] {
  const sets: NonNullable<Task["category_disputes"]>[] = [];
  for (const each of task.category_disputes ?? []) {
    const rivals = sets.find(([first]) => first && labels.rivals(first.label, each.label));
    if (rivals) rivals.push(each);
    else sets.push([each]);
  }
  return sets.map((set) => {
    const options = set.map(({ label, votes }) => ({
      entities: [],
      category: label,
      key: labels.categories.find(({ name }) => name === label)?.key ?? "",
      votes,
      take: (work: Work) => withCategory(work, labels, label, true),
    }));
    const none = (work: Work) =>
      set.reduce((rest, { label }) => withCategory(rest, labels, label, false), work);
    return { start: 0, end: 0, options: [...options, { entities: [], key: "0", take: none }] };
  });
}

export function disputesOf(task: Task, labels: Labels): Dispute[] {
  if (task.done) return [];
  const doubts = (task.doubts ?? []).map((doubt) => {
    const accepted = task.entities.filter((entity) => overlaps(entity, doubt));
    const model = accepted.some((entity) => same(entity, doubt)) ? [] : [doubt];
    return amongEntities(doubt.start, doubt.end, [
      { entities: accepted, origin: "As accepted" },
      { entities: model, origin: "Model" },
    ]);
  });
  const hints = (task.hints ?? []).map(({ start, end, label, why }) => {
    const place = { start, end };
    const own = task.entities.filter((e) =>
      label ? overlaps(e, place) : e.start === start && e.end === end,
    );
    // An entity that lies wholly inside or around it may be nested, and so stays.
    const rivals = own.filter((e) => !label || e.label === label || (e.start === start && e.end === end));
    return amongEntities(start, end, [
      { entities: rivals, origin: "Your answer" },
      {
        entities: label ? [labels.completed({ start, end, label })] : [],
        origin: why === "model" ? "Model" : "As a checker corrected it elsewhere",
      },
    ]);
  });
  const disagreements = (task.disagreements ?? []).map(({ start, end, model, llm }) =>
    amongEntities(start, end, [
      { entities: model.map((entity) => labels.completed(entity)), origin: "Model" },
      { entities: llm.map((entity) => labels.completed(entity)), origin: "LLM" },
    ]),
  );
  return [
    ...hints,
    ...disagreements,
    ...aboutCategories(task, labels),
    ...(task.disputes ?? []).map(({ start, end, options }) => amongEntities(start, end, options)),
    ...(task.relation_disputes ?? []).map(aboutRelation),
    ...doubts,
  ];
}
