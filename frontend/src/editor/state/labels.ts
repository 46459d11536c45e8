import type { Entity, Label, Work } from "../../api/types";

/** The letters that are no command, those under the left hand first. */
const FIRST_OF_PAIR = "zxcvdfwetjklmuiop";

/** Gives the entity labels and categories without a key a free letter and a digit, in the order in which they were made. */
function withPairs(labels: Label[]): Label[] {
  const taken = new Set(
    labels.flatMap(({ key, attributes }) => [key, ...attributes.map((each) => each.key)]),
  );
  const pairs = [...FIRST_OF_PAIR]
    .filter((letter) => !taken.has(letter))
    .flatMap((letter) => [..."123456789"].map((digit) => letter + digit));
  return labels.map((label) =>
    label.key || label.kind === "relation" ? label : { ...label, key: pairs.shift() ?? "" },
  );
}

/** Whether a relation's list of labels for one end takes this label. An empty list takes any. */
export const allows = (names: string[], { label }: { label: string }) =>
  !names.length || names.includes(label);

/** A project's labels, and what they allow. */
export class Labels {
  readonly all: Label[];
  readonly entities: Label[];
  readonly relations: Label[];
  readonly categories: Label[];
  /** The categories, by the name of their group. */
  readonly groups = new Map<string, Label[]>();
  private readonly byName: Map<string, Label>;

  constructor(labels: Label[]) {
    this.all = withPairs(labels);
    this.entities = this.all.filter(({ kind }) => kind === "entity");
    this.relations = this.all.filter(({ kind }) => kind === "relation");
    this.categories = this.all.filter(({ kind }) => kind === "category");
    for (const each of this.categories)
      this.groups.set(each.group, [...(this.groups.get(each.group) ?? []), each]);
    this.byName = new Map(this.entities.map((label) => [label.name, label]));
  }

  named(name: string | null | undefined): Label | undefined {
    return this.byName.get(name ?? "");
  }

  /** Whether two categories are of one group that allows only one. */
  rivals(name: string, other: string): boolean {
    const [one, two] = [name, other].map((each) => this.categories.find((label) => label.name === each));
    return !!one && !!two && !one.multiple && one.group === two.group;
  }

  /** Whether one category is a whole answer, so that choosing it may submit. */
  get oneChoice(): boolean {
    return !this.entities.length && this.groups.size === 1 && !this.categories[0]?.multiple;
  }

  /** The relation labels that may lead from one entity to the other. */
  fitting(head: Entity, tail: Entity): Label[] {
    return this.relations.filter(({ heads, tails }) => allows(heads, head) && allows(tails, tail));
  }

  /** The entity with the values that its label allows, and defaults for the rest. */
  completed(entity: Entity): Entity {
    const label = this.named(entity.label);
    if (!label || (!label.attributes.length && !entity.attributes)) return entity;
    const values = label.attributes.map(({ name, kind, choices, default: usual }) => {
      const given = entity.attributes?.[name] ?? "";
      return [name, (kind === "choice" ? choices.includes(given) : given) ? given : usual];
    });
    return { ...entity, attributes: Object.fromEntries(values.filter(([, value]) => value)) };
  }

  /** Work that was done under the old labels, under their present names. */
  renamed(work: Work, old: Labels): Work {
    const name = (among: Label[], was: string) => {
      const id = among.find((label) => label.name === was)?.id;
      return this.all.find((label) => label.id === id)?.name ?? was;
    };
    const entities = work.entities.map((e) => this.completed({ ...e, label: name(old.entities, e.label) }));
    const relations = work.relations.map((r) => ({ ...r, label: name(old.relations, r.label) }));
    const categories = work.categories?.map((each) => name(old.categories, each));
    const now = { ...work, entities, relations, categories };
    return JSON.stringify(now) === JSON.stringify(work) ? work : now;
  }

  /** The values that are not the default or that are `unsure`, as a tag shows them. A suggested one has a "?". */
  unusual(
    { label, attributes = {}, attribute_confidence: guesses }: Entity,
    unsure = (_guess?: number) => false,
  ): string[] {
    const usual = (name: string) => this.named(label)?.attributes.find((each) => each.name === name)?.default;
    return Object.entries(attributes)
      .filter(([name, value]) => value !== usual(name) || unsure(guesses?.[name]))
      .map(([name, value]) => `${name}:${value}${guesses?.[name] === undefined ? "" : "?"}`);
  }
}

const SYLLABLE = /(?:[zcs]h|[b-df-hj-np-tw-z])?[aeiouv]+(?:(?:ng|n|r)(?![aeiouv]))?|[zcs]h|[^'\s]/g;

/** The initials of typed pinyin: jibing and j'b both give jb. */
const initialsOf = (pinyin: string) => (pinyin.match(SYLLABLE) ?? []).map(([first]) => first).join("");

/** By key, name, pinyin or group. With no query, group by group; with one, what starts with it first. */
export function search(labels: Label[], typed: string): Label[] {
  const query = typed.trim().toLowerCase();
  const spelled = initialsOf(query);
  const groups = [...new Set(labels.map(({ group }) => group))];
  const rank = ({ name, key, initials, group }: Label) => {
    if (!query) return groups.indexOf(group);
    const names = [name.toLowerCase(), initials];
    return [
      [...names, key].includes(query),
      names.some((each) => each.startsWith(query)),
      [...names, group.toLowerCase()].some((each) => each.includes(query)),
      !!spelled && initials === spelled,
      !!spelled && initials.startsWith(spelled),
    ].indexOf(true);
  };
  return labels.filter((label) => rank(label) >= 0).sort((one, other) => rank(one) - rank(other));
}
