/** A document's categories: choosing one, and where two answers differ in them. */
import { isSuggestedCategory } from "../../api/merge";
import type { Answer, Label, Work } from "../../api/types";
import type { Labels } from "./labels";

/** The work with this category or without it, as a person's choice. It displaces its rivals. */
export function withCategory(work: Work, labels: Labels, name: string, chosen: boolean): Work {
  const leaving = (other: string) => other === name || (chosen && labels.rivals(name, other));
  const sure = Object.entries(work.category_confidence ?? {}).filter(([other]) => !leaving(other));
  return {
    ...work,
    categories: [...(work.categories ?? []).filter((other) => !leaving(other)), ...(chosen ? [name] : [])],
    category_confidence: sure.length ? Object.fromEntries(sure) : undefined,
    suggested_categories: work.suggested_categories?.filter((other) => !leaving(other)),
  };
}

/** A suggested category is confirmed, a chosen one is taken off, and any other is chosen. */
export function toggled(work: Work, labels: Labels, { name }: Label): Work {
  return withCategory(
    work,
    labels,
    name,
    !work.categories?.includes(name) || isSuggestedCategory(work, name),
  );
}

export interface CategoryChange {
  before?: string;
  after?: string;
}

/** Another category of a group that allows one is one change, as the server counts it. */
export function categoryChanges(labels: Labels, before: Answer, after: Answer): CategoryChange[] {
  const [old, now] = [before.categories ?? [], after.categories ?? []];
  const added = now.filter((name) => !old.includes(name));
  const changes = old
    .filter((name) => !now.includes(name))
    .map((name) => {
      const at = added.findIndex((other) => labels.rivals(name, other));
      return { before: name, after: at < 0 ? undefined : added.splice(at, 1)[0] };
    });
  return [...changes, ...added.map((name) => ({ after: name }))];
}
