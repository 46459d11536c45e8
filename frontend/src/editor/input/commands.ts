/** What keys and buttons do, where that takes the selection, the state and the editor together. */

import type { Attribute, Label, Relation } from "../../api/types";
import { t } from "../../i18n";
import { overlaps, type Stretch } from "../../text/stretch";
import { toggled, withCategory } from "../state/categories";
import type { Option } from "../state/disputes";
import type { EditorState } from "../state/editorState";
import { allows } from "../state/labels";
import { toNextSuggestion, visit } from "../state/tabOrder";
import type { Pick, TaskState } from "../state/taskState";
import { placeCaret, reveal, selected } from "./selection";

export function mark(state: TaskState, stretch: Stretch, label: string) {
  state.add(stretch, label);
  placeCaret(state.text, stretch.end);
  if (state.active) state.active.fresh = true;
}

/** Labels the selection; or else relabels the entity in hand; or else picks the label up, or puts it down.
 * An entity that has just been marked is relabelled only by a key, and only without a pen: that mends a slip. */
export function applyLabel(
  editor: EditorState,
  state: TaskState,
  name: string,
  { stretch = selected(state.text), clicked = false } = {},
) {
  const spared = state.target?.fresh && (clicked || editor.pen);
  if (stretch) mark(state, stretch, name);
  else if (state.entity && !spared) state.change(state.index, { label: name });
  else editor.pen = editor.pen === name ? null : name;
}

/** Where one category is the whole answer, choosing it also submits: but for a judge, who may want to say why. */
export const choiceSubmits = (editor: EditorState, { task }: TaskState) =>
  editor.labels.oneChoice && ["label", "rework", "backfill", "qualify"].includes(task.purpose);

export function chooseCategory(editor: EditorState, state: TaskState, label: Label) {
  if (!choiceSubmits(editor, state)) state.edit(toggled(state.work, editor.labels, label));
  else if (!editor.unseen && state.edit(withCategory(state.work, editor.labels, label.name, true)))
    editor.submit();
}

const FEW_CHOICES = 12;

/** Whether its value is typed into a box, and not stepped through. */
export const isTyped = ({ kind, choices }: Attribute) => kind !== "choice" || choices.length > FEW_CHOICES;

export function editAttribute(editor: EditorState, state: TaskState, attribute: Attribute) {
  if (!isTyped(attribute)) return state.setAttribute(attribute);
  state.pick(state.index); // or it would go with the pointer
  editor.dialog = { kind: "value", attribute };
}

/** Offers the types that fit, the other way round if none fits this way. A single one is taken at once. */
export function link(editor: EditorState, state: TaskState, from: number, to: number, instead = -1) {
  const [first, second] = [state.work.entities[from], state.work.entities[to]];
  if (state.slot && second) return state.fillSlot(second);
  state.linking = null;
  if (!first || !second || from === to) return;
  const forward = editor.labels.fitting(first, second).length > 0;
  const [head, tail] = forward ? [first, second] : [second, first];
  const labels = editor.labels.fitting(head, tail);
  const choose = ({ name }: Label) =>
    state.relate({ head: forward ? from : to, tail: forward ? to : from, label: name }, instead);
  if (!labels[0]) state.refuse("No relation fits these two labels.");
  else if (labels.length === 1) choose(labels[0]);
  else
    editor.dialog = {
      kind: "palette",
      title: `${state.wording(head)} → ${state.wording(tail)}`,
      labels,
      choose,
    };
}

/** Fills the open slot with a stretch of text. Its label is asked for only if several would fit. */
export function fillSlotWithText(editor: EditorState, state: TaskState, stretch: Stretch) {
  const fitting = (label: string) => allows(state.slot?.tails ?? [], { label });
  const marked = state.work.entities.find(
    ({ start, end, label }) => start === stretch.start && end === stretch.end && fitting(label),
  );
  const labels = editor.labels.entities.filter(({ name }) => fitting(name));
  const choose = ({ name }: Label) => state.fillSlot({ ...stretch, label: name });
  placeCaret(state.text, stretch.end);
  if (marked) state.fillSlot(marked);
  else if (labels[0] && labels.length === 1) choose(labels[0]);
  else editor.dialog = { kind: "palette", title: state.wording(stretch), labels, choose };
}

export function startLink(editor: EditorState, state: TaskState) {
  if (state.linking !== null) return link(editor, state, state.linking, state.index);
  if (!state.entity) return void state.refuse("Pick an entity first.");
  state.linking = state.index;
  if (visit(state, 1)) return;
  state.linking = null;
  state.refuse("No relation fits this entity and another.");
}

/** From the list or the strip. While a relation is being drawn, an entity is its other end, however far away. */
export function jumpTo(editor: EditorState, state: TaskState, { kind, index }: Pick) {
  getSelection()?.removeAllRanges();
  if (state.linking !== null && kind === "entity") return link(editor, state, state.linking, index);
  state.pick(index, kind);
  const entity = state.work.entities[kind === "entity" ? index : (state.work.relations[index]?.head ?? -1)];
  if (entity) reveal(state.text, entity.start);
}

export function openPalette(editor: EditorState, state: TaskState) {
  const stretch = selected(state.text); // the palette's box takes the selection away
  const index = state.target?.kind === "relation" && !stretch ? state.target.index : -1;
  const relation = state.work.relations[index];
  if (relation) return link(editor, state, relation.head, relation.tail, index);
  if (state.target === state.hovered) state.pick(state.index);
  const about = stretch ?? state.entity;
  editor.dialog = {
    kind: "palette",
    title: about ? state.wording(about) : t("Labels"),
    labels: [...editor.labels.entities, ...(about ? [] : editor.labels.categories)],
    choose: (label) =>
      label.kind === "category"
        ? chooseCategory(editor, state, label)
        : applyLabel(editor, state, label.name, { stretch }),
  };
}

export function openQuestion(editor: EditorState, state: TaskState) {
  if (editor.mayPutOff && !editor.config.solo)
    editor.dialog = { kind: "question", about: selected(state.text) ?? state.entity ?? null };
}

/** Yes or no to a suggestion. That is the whole answer to a one-span question; elsewhere the next one comes up. */
export function judge(editor: EditorState, state: TaskState, yes: boolean) {
  if (state.task.purpose === "verify") {
    if (editor.unseen) return;
    if (yes || state.edit({ entities: [], relations: [] })) editor.submit();
  } else if (state.entity) {
    if (yes) state.change(state.index, {});
    else state.remove({ kind: "entity", index: state.index });
    toNextSuggestion(state);
  } else if (state.target) {
    if (yes) state.confirmRelation(state.work.relations[state.target.index] as Relation);
    else state.remove(state.target);
  }
}

/** A dispute that was passed over would count as “nothing here”, so it takes a second Enter. */
export function submit(editor: EditorState, state: TaskState) {
  if (editor.unseen) return;
  const warning = t("Some disputes are open. Submit again to leave them unmarked.");
  const drawn = state.work.entities.filter((entity) => !state.origin.entities.includes(entity));
  const chosen = ({ category }: Option) =>
    state.work.categories?.some(
      (name) => (category && editor.labels.rivals(name, category)) || name === category,
    );
  const open = state.disputes.some(
    (each, at) => !(at in state.taken) && !drawn.some((e) => overlaps(e, each)) && !each.options.some(chosen),
  );
  if (state.task.purpose === "adjudicate" && open && state.message !== warning) state.message = warning;
  else editor.submit();
}
