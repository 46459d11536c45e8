/** The keyboard. COMMAND_KEYS in annotator/projects/label_checks.py keeps labels off the letters used here. */

import type { Message } from "../../i18n";
import { optionKey } from "../state/disputes";
import type { EditorState } from "../state/editorState";
import { labelMentions, rejectMentions } from "../state/mentions";
import { visit } from "../state/tabOrder";
import type { TaskState } from "../state/taskState";
import {
  applyLabel,
  choiceSubmits,
  chooseCategory,
  editAttribute,
  judge,
  link,
  mark,
  openPalette,
  openQuestion,
  startLink,
  submit,
} from "./commands";
import { composing, keyOf } from "./keyNames";
import { caretBox, moveCaret, placeCaret, selected } from "./selection";

export const HELP: [keys: string[], what: Message][] = [
  [["1", "…", "9"], "Label the selection, relabel an entity, or pick a label and keep selecting"],
  [["Z", "1"], "The same for a label with two keys: one after the other"],
  [["/"], "Find a label by name or pinyin"],
  [["←", "→", "↑", "↓"], "Move the caret; with Shift, select; with Ctrl, by words"],
  [["Tab"], "Go to the next entity, doubtful ones first"],
  [["Y", "N"], "Confirm or reject a suggestion"],
  [["Shift", "N"], "Reject this suggestion everywhere"],
  [["Delete"], "Delete the entity or relation"],
  [["[", "]"], "Move the entity's start"],
  [["Shift", "←", "→"], "Move the entity's end"],
  [["A"], "Label the other mentions of this wording"],
  [["R"], "Draw a relation: Tab to its other end, then Enter"],
  [["Ctrl", "Z"], "Undo; with Shift, redo"],
  [["Enter"], "Accept everything and go on"],
  [["B"], "Go back to the previous document"],
  [["Shift", "B"], "Find your own work"],
  [["S"], "Skip"],
  [["Q"], "Ask a lead about the selection"],
  [["G"], "Open the guideline"],
  [["H"], "Make it a hard case"],
  [["Esc"], "Put down the label, the selection or the entity"],
];

const MOVES: Record<string, [direction: string, by: string]> = {
  ArrowLeft: ["left", "character"],
  ArrowRight: ["right", "character"],
  ArrowUp: ["backward", "line"],
  ArrowDown: ["forward", "line"],
  Home: ["backward", "lineboundary"],
  End: ["forward", "lineboundary"],
};

function move(state: TaskState, event: KeyboardEvent, [direction, by]: [string, string]) {
  const sideways = by === "character";
  const byWords = sideways && (event.ctrlKey || event.altKey);
  if (event.shiftKey && sideways && !byWords && state.entity && getSelection()?.isCollapsed !== false) {
    return state.nudge("end", direction === "right" ? 1 : -1);
  }
  const { entity } = state;
  state.pick(-1);
  if (entity) placeCaret(state.text, direction === "left" ? entity.start : entity.end);
  if (entity && sideways && !event.shiftKey) return;
  moveCaret(state.text, event.shiftKey, direction, byWords ? "word" : by);
}

function putDown(editor: EditorState, state: TaskState) {
  if (state.linking !== null) state.linking = null;
  else if (selected(state.text) && caretBox()) getSelection()?.collapseToEnd();
  else if (state.active || editor.pen) editor.pen = null;
  else if (state.task.done) editor.resume();
  state.pick(-1);
}

function space(editor: EditorState, state: TaskState): boolean {
  const stretch = selected(state.text);
  const proposed = state.disputes[state.dispute]?.options.findIndex((option) => option.proposed) ?? -1;
  if (stretch && editor.pen) mark(state, stretch, editor.pen);
  else if (proposed >= 0) state.take(state.dispute, proposed);
  else if (state.dispute >= 0) state.refuse("No option is proposed here. Press the number of the right one.");
  else return false;
  return true;
}

/** Whether the key was for the open dispute. One whose options are numbered takes every digit. */
function disputeKey(editor: EditorState, state: TaskState, key: string): boolean {
  const options = state.disputes[state.dispute]?.options;
  if (!options || state.active || selected(state.text)) return false;
  const place = options.findIndex((option, at) => optionKey(option, at) === key);
  if (options[place]?.category && choiceSubmits(editor, state)) return false;
  if (place >= 0) state.take(state.dispute, place);
  return place >= 0 || (/^[1-9]$/.test(key) && !options[0]?.category);
}

/** The keys that a project gives out, and those of a dispute's options. */
function projectKey(editor: EditorState, state: TaskState, key: string): boolean {
  const attribute = editor.labels.named(state.entity?.label)?.attributes.find((each) => each.key === key);
  const label = editor.labels.all.find((each) => each.key === key);
  const [head, tail] = [state.work.entities[state.linking ?? -1], state.entity];
  if (disputeKey(editor, state, key)) return true;
  if (attribute) editAttribute(editor, state, attribute);
  else if (label?.kind === "category") chooseCategory(editor, state, label);
  else if (label?.kind === "entity") applyLabel(editor, state, label.name);
  else if (label && head && tail && editor.labels.fitting(head, tail).includes(label)) {
    state.relate({ head: state.linking ?? 0, tail: state.index, label: label.name });
  } else if (editor.labels.all.some((each) => each.key.length > 1 && each.key[0] === key))
    editor.firstKey = key;
  else return false;
  return true;
}

function taskCommands(editor: EditorState, state: TaskState, shift: boolean): Record<string, () => unknown> {
  const remove = () => state.target && state.remove(state.target);
  return {
    Enter: () =>
      state.linking === null ? submit(editor, state) : link(editor, state, state.linking, state.index),
    Escape: () => putDown(editor, state),
    Delete: remove,
    Backspace: remove,
    "[": () => state.nudge("start", -1),
    "]": () => state.nudge("start", 1),
    "/": () => openPalette(editor, state),
    a: () => labelMentions(state, editor),
    r: () => startLink(editor, state),
    y: () => judge(editor, state, true),
    n: () => (shift && state.task.purpose !== "verify" ? rejectMentions(state) : judge(editor, state, false)),
    s: () => editor.skip(),
    q: () => openQuestion(editor, state),
    h: () =>
      state.task.may_be_hard_case &&
      state.remark({ hard_case: state.work.hard_case ? undefined : { note: "" } }),
  };
}

/** Whether the key was ours. */
function press(editor: EditorState, event: KeyboardEvent): boolean {
  const { state } = editor;
  const [first, key] = [editor.firstKey, keyOf(event)];
  editor.firstKey = "";
  if (first && state && /^(\d|Escape)$/.test(key)) {
    projectKey(editor, state, first + key);
    return true;
  }
  const control = (event.target as HTMLElement).closest("a, button, summary");
  if (control && ["Enter", " ", "Tab"].includes(key)) return false;
  if (control && key === "Escape") (control as HTMLElement).blur();
  const moves = MOVES[key];
  if (state && moves && !event.metaKey) {
    move(state, event, moves);
    return true;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) {
    if (event.altKey || (key !== "z" && key !== "y")) return false;
    if (key === "z" && !event.shiftKey) state?.undo();
    else state?.redo();
    return true;
  }
  if (state && key === "Tab") {
    getSelection()?.removeAllRanges();
    // A Tab too many must not land on a button, which Enter would then press. Shift+Tab leads to those.
    const leaving = event.shiftKey && !state.active;
    return visit(state, event.shiftKey ? -1 : 1) || !leaving;
  }
  if (event.repeat && key !== "[" && key !== "]") return false; // a held Enter would submit unread documents
  if (key === "?" || key === "g") editor.dialog = { kind: key === "g" ? "guideline" : "help" };
  else if (key === "b" && event.shiftKey) editor.dialog = { kind: "work" };
  else if (key === "b") void editor.back();
  else if (!state) return false;
  else if (key === " ") return space(editor, state);
  else {
    const command = taskCommands(editor, state, event.shiftKey)[key];
    command?.();
    return !!command || (key.length === 1 && projectKey(editor, state, key));
  }
  return true;
}

export function onKey(editor: EditorState, event: KeyboardEvent) {
  if (event.defaultPrevented || editor.dialog) return;
  const field = (event.target as HTMLElement).closest<HTMLElement>("input, textarea, select");
  if (field && composing(event)) return;
  if (field && (event.key === "Escape" || event.key === "Enter")) field.blur();
  else if (!field && press(editor, event)) event.preventDefault();
  editor.redraw();
}
