/** Changes to every mention of one entity's wording at once. */

import type { Entity, Work } from "../../api/types";
import { t } from "../../i18n";
import { mentions, overlaps, type Stretch } from "../../text/stretch";
import { confirmed, placeOf, replaced, withEntity, without } from "./answers";
import { warnOfMisfit } from "./misfits";
import { toNextSuggestion } from "./tabOrder";
import type { TaskContext, TaskState } from "./taskState";

const LONGEST_SHARED = 100; // MAX_WORDING in annotator/editor/shared_mentions.py

const sameStretch = (one: Stretch, other: Stretch) => one.start === other.start && one.end === other.end;

const mayShare = ({ task }: TaskState, text: string) =>
  task.shares_wordings && [...text].length <= LONGEST_SHARED && !/[\p{C}]|[^\S ]/u.test(text);

/** Gives the label in hand to each mention that stands free, or is marked just so. The submit offers it to the project. */
export function labelMentions(state: TaskState, editor: Pick<TaskContext, "labels" | "marked">) {
  const [{ entity }, { labels }, had] = [state, editor, state.work.entities.length];
  if (!entity) return void state.refuse("Pick an entity first.");
  const [text, label] = [state.wording(entity), entity.label];
  let work: Work = replaced(state.work, state.index, confirmed(entity));
  let count = 0;
  for (const place of mentions(state.text, text).filter((each) => !sameStretch(each, entity))) {
    const there = work.entities.filter((other) => overlaps(other, place));
    const exact = there.filter((other) => sameStretch(other, place));
    const old: Entity | undefined = exact.find((other) => other.label === label) ?? exact[0];
    if (old ? old.label === label && !state.suggested(old) : there.length) continue;
    const mention = labels.completed({ ...confirmed(old ?? { ...place, label }), label });
    work = old ? replaced(work, placeOf(work, old), mention) : withEntity(work, mention);
    count += 1;
  }
  const shared = mayShare(state, text);
  const others = (work.wordings ?? []).filter((wording) => wording.text !== text);
  if (!state.edit({ ...work, wordings: shared ? [...others, { text, label }] : others })) return;
  editor.marked(work.entities.slice(had));
  if (warnOfMisfit(state) >= 0) return;
  state.message = t(
    shared
      ? "Other mentions labelled: {count}. Once you submit, it is suggested in other documents."
      : "Other mentions labelled: {count}. It is not shared with other documents.",
    { count },
  );
}

/** Removes the entity in hand, and each suggestion with its wording and label.
 * If the rules suggested it and the wording is now marked nowhere, the submit takes it from other documents too. */
export function rejectMentions(state: TaskState) {
  const { entity, work } = state;
  if (!entity) return void state.refuse("Pick an entity first.");
  const alike = (other: Entity) =>
    other.label === entity.label && state.wording(other) === state.wording(entity);
  const rest = without(work, (other) => other === entity || (state.suggested(other) && alike(other)));
  const text = state.wording(entity);
  const gone = !rest.entities.some((other) => state.wording(other) === text);
  const shared = gone && entity.source === "rules" && mayShare(state, text);
  const others = (work.wordings ?? []).filter((wording) => wording.text !== text);
  if (!state.edit(shared ? { ...rest, wordings: [...others, { text, label: "" }] } : rest)) return;
  toNextSuggestion(state);
  state.message = t(
    shared
      ? "Removed here: {count}. Once you submit, the rules no longer suggest it in other documents."
      : "Removed from this document: {count}.",
    {
      count: work.entities.length - rest.entities.length,
    },
  );
}
