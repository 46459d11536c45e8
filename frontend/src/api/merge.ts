/** Joins two tabs' work on one task: each decides the marks that it has added, changed or removed. */
import type { Answer, Entity, Relation, Work } from "./types";

const entityKey = ({ start, end, label }: Entity) => `${start} ${end} ${label}`;

type Link = Omit<Relation, "head" | "tail"> & { head: Entity; tail: Entity };

/** Each entity and relation under a key that does not depend on their order. */
function marksOf({ entities, relations }: Answer, leftOut?: Set<Entity>) {
  const links = relations.map((relation): [string, Link] => {
    const [head, tail] = [entities[relation.head], entities[relation.tail]] as [Entity, Entity];
    return [JSON.stringify([entityKey(head), entityKey(tail), relation.label]), { ...relation, head, tail }];
  });
  return {
    entities: new Map(
      entities.filter((entity) => !leftOut?.has(entity)).map((entity) => [entityKey(entity), entity]),
    ),
    links: new Map(links),
  };
}

const attributesOf = ({ attributes = {} }: Entity) => JSON.stringify(Object.entries(attributes).sort());
const withSource = (entity: Entity) =>
  attributesOf(entity) + entity.source + JSON.stringify(entity.attribute_confidence);

const CATEGORY = "#";

/** Whether a machine or a file chose this category, and no person has confirmed that. */
export const isSuggestedCategory = (work: Work, name: string): boolean =>
  work.category_confidence?.[name] !== undefined || !!work.suggested_categories?.includes(name);

/** The categories that only one answer has; with `guesses`, also those that only one has as a suggestion. */
function changedCategories(before: Answer, after: Answer, guesses: boolean): string[] {
  const state = (answer: Answer, name: string) =>
    answer.categories?.includes(name) ? guesses && isSuggestedCategory(answer, name) : null;
  return [...new Set([...(before.categories ?? []), ...(after.categories ?? [])])]
    .filter((name) => state(before, name) !== state(after, name))
    .map((name) => CATEGORY + name);
}

function mergedCategories(theirs: Work, ours: Work, touched: string[]): Partial<Work> {
  if (!theirs.categories && !ours.categories) return {};
  const own = new Set(touched.filter((key) => key.startsWith(CATEGORY)).map((key) => key.slice(1)));
  const side = (name: string) => (own.has(name) ? ours : theirs);
  const names = new Set([...(theirs.categories ?? []), ...(ours.categories ?? [])]);
  const categories = [...names].filter((name) => side(name).categories?.includes(name));
  const sure = categories.map((name) => [name, side(name).category_confidence?.[name]]);
  return {
    categories,
    category_confidence: Object.fromEntries(sure.filter(([, each]) => each !== undefined)),
    suggested_categories: categories.filter((name) => side(name).suggested_categories?.includes(name)),
  };
}

/** The keys of the marks in which two answers differ. Confirming a suggestion changes it. */
export function changedMarks(before: Answer, after: Answer, details = withSource): string[] {
  // An edit leaves most entities the very same objects, which need no closer look.
  const [old, now] = [marksOf(before, new Set(after.entities)), marksOf(after, new Set(before.entities))];
  const entities = [...new Set([...old.entities.keys(), ...now.entities.keys()])].filter((key) => {
    const [one, other] = [old.entities.get(key), now.entities.get(key)];
    return !one || !other || details(one) !== details(other);
  });
  const links = [...old.links.keys(), ...now.links.keys()];
  return [
    ...entities,
    ...links.filter((key) => old.links.has(key) !== now.links.has(key)),
    ...changedCategories(before, after, details === withSource),
  ];
}

/** Whether two answers hold the same entities, relations and categories, whoever made them. */
export function sameMarks(one: Answer, other: Answer): boolean {
  return !changedMarks(one, other, attributesOf).length;
}

function joined<T>(
  theirs: T[] | undefined,
  ours: T[] | undefined,
  key: (each: T) => unknown,
): T[] | undefined {
  if (!theirs || !ours) return ours ?? theirs;
  return [...new Map([...theirs, ...ours].map((each) => [JSON.stringify(key(each)), each])).values()];
}

/** Their work, with our side of the marks that we have touched. */
export function merged(theirs: Work, ours: Work, touched: string[]): Work {
  const [all, own] = [marksOf(theirs), marksOf(ours)];
  for (const key of touched) {
    const [entity, link] = [own.entities.get(key), own.links.get(key)];
    if (entity) all.entities.set(key, entity);
    else if (link) all.links.set(key, link);
    else all.entities.delete(key) || all.links.delete(key);
  }
  // A relation that one side drew keeps its ends, even if the other has removed them.
  for (const end of [...all.links.values()].flatMap(({ head, tail }) => [head, tail])) {
    if (!all.entities.has(entityKey(end))) all.entities.set(entityKey(end), end);
  }
  const places = new Map([...all.entities.keys()].map((key, at) => [key, at]));
  const place = (end: Entity) => places.get(entityKey(end)) as number;
  return {
    entities: [...all.entities.values()],
    relations: [...all.links.values()].map((link) => ({
      ...link,
      head: place(link.head),
      tail: place(link.tail),
    })),
    ...mergedCategories(theirs, ours, touched),
    wordings: joined(theirs.wordings, ours.wordings, ({ text }) => text),
    notes: joined(theirs.notes, ours.notes, ({ start, end, tail, category }) => [start, end, tail, category]),
    confirmed_relations: joined(theirs.confirmed_relations, ours.confirmed_relations, String),
    hard_case: ours.hard_case ?? theirs.hard_case,
  };
}
