/** The keyboard. COMMAND_KEYS in annotator/projects/labels.py keeps labels off the letters used here. */
import type { Message } from "../i18n";
import { applyLabel, judge, link, mark, openPalette, openQuestion, startLink, submit } from "./commands";
import type { Desk } from "./desk";
import { caretBox, moveCaret, placeCaret, selected } from "./selection";
import type { Sheet } from "./sheet";

export const HELP: [keys: string[], what: Message][] = [
  [["1", "…", "9"], "Label the selection, relabel an entity, or pick a label and keep selecting"],
  [["/"], "Find a label by name or pinyin initials"],
  [["←", "→", "↑", "↓"], "Move the caret; with Shift, select; with Ctrl, by words"],
  [["Tab"], "Go to the next entity, doubtful ones first"],
  [["Y", "N"], "Confirm or reject a suggestion"],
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

function move(sheet: Sheet, event: KeyboardEvent, [direction, by]: [string, string]) {
  const sideways = by === "character";
  if (event.shiftKey && sideways && sheet.entity && getSelection()?.isCollapsed !== false) {
    return sheet.nudge("end", direction === "right" ? 1 : -1);
  }
  const { entity } = sheet;
  sheet.pick(-1);
  if (entity) placeCaret(sheet.text, direction === "left" ? entity.start : entity.end);
  if (entity && sideways) return;
  moveCaret(sheet.text, event.shiftKey, direction, sideways && (event.ctrlKey || event.altKey) ? "word" : by);
}

function putDown(desk: Desk, sheet: Sheet) {
  if (sheet.linking !== null) sheet.linking = null;
  else if (selected(sheet.text) && caretBox()) getSelection()?.collapseToEnd();
  else if (sheet.active || desk.pen) desk.pen = null;
  else if (sheet.task.done) desk.resume();
  sheet.pick(-1);
}

function space(desk: Desk, sheet: Sheet): boolean {
  const stretch = selected(sheet.text);
  const proposed = sheet.disputes[sheet.dispute]?.options.findIndex((option) => option.proposed) ?? -1;
  if (stretch && desk.pen) mark(desk, sheet, stretch, desk.pen);
  else if (proposed >= 0) sheet.take(sheet.dispute, proposed);
  else if (sheet.dispute >= 0) sheet.refuse("No option is proposed here. Press the number of the right one.");
  else return false;
  return true;
}

/** The keys that a project gives out, and the digits of a dispute's options. */
function projectKey(desk: Desk, sheet: Sheet, key: string): boolean {
  const attribute = desk.labels.named(sheet.entity?.label)?.attributes.find((each) => each.key === key);
  const label = desk.labels.all.find((each) => each.key === key);
  const [head, tail] = [sheet.work.entities[sheet.linking ?? -1], sheet.entity];
  if (sheet.dispute >= 0 && /[1-9]/.test(key) && !sheet.active && !selected(sheet.text)) {
    sheet.take(sheet.dispute, Number(key) - 1);
  } else if (attribute) sheet.setAttribute(attribute);
  else if (label?.kind === "entity") applyLabel(desk, sheet, label.name);
  else if (label && head && tail && desk.labels.fitting(head, tail).includes(label)) {
    sheet.relate({ head: sheet.linking ?? 0, tail: sheet.index, label: label.name });
  } else return false;
  return true;
}

function sheetCommands(desk: Desk, sheet: Sheet): Record<string, () => unknown> {
  const remove = () => sheet.target && sheet.remove(sheet.target);
  return {
    Enter: () =>
      sheet.linking === null ? submit(desk, sheet) : link(desk, sheet, sheet.linking, sheet.index),
    Escape: () => putDown(desk, sheet),
    Delete: remove,
    Backspace: remove,
    "[": () => sheet.nudge("start", -1),
    "]": () => sheet.nudge("start", 1),
    "/": () => openPalette(desk, sheet),
    a: () => sheet.applyToAll(),
    r: () => startLink(desk, sheet),
    y: () => judge(desk, sheet, true),
    n: () => judge(desk, sheet, false),
    s: () => desk.skip(),
    q: () => openQuestion(desk, sheet),
    h: () =>
      sheet.task.may_be_hard_case &&
      sheet.remark({ hard_case: sheet.work.hard_case ? undefined : { note: "" } }),
  };
}

/** Whether the key was ours. */
function press(desk: Desk, event: KeyboardEvent): boolean {
  const { sheet } = desk;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const control = (event.target as HTMLElement).closest("a, button, summary");
  if (control && ["Enter", " ", "Tab"].includes(key)) return false;
  if (control && key === "Escape") (control as HTMLElement).blur();
  const moves = MOVES[key];
  if (sheet && moves && !event.metaKey) {
    move(sheet, event, moves);
    return true;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) {
    if (event.altKey || (key !== "z" && key !== "y")) return false;
    sheet?.travel(key === "z" && !event.shiftKey);
    return true;
  }
  if (sheet && key === "Tab") {
    getSelection()?.removeAllRanges();
    return sheet.visit(event.shiftKey ? -1 : 1);
  }
  if (event.repeat && key !== "[" && key !== "]") return false; // a held Enter would submit unread documents
  if (key === "?" || key === "g") desk.dialog = { kind: key === "g" ? "guideline" : "help" };
  else if (key === "b" && event.shiftKey) desk.dialog = { kind: "work" };
  else if (key === "b") void desk.back();
  else if (!sheet) return false;
  else if (key === " ") return space(desk, sheet);
  else {
    const command = sheetCommands(desk, sheet)[key];
    command?.();
    return !!command || (key.length === 1 && projectKey(desk, sheet, key));
  }
  return true;
}

/** Safari ends a composition before it sends the key that ended it, and marks that key only by its code. */
export function composing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === 229;
}

export function onKey(desk: Desk, event: KeyboardEvent) {
  if (composing(event) || event.defaultPrevented || desk.dialog) return;
  const field = (event.target as HTMLElement).closest<HTMLElement>("input, textarea, select");
  if (field && (event.key === "Escape" || event.key === "Enter")) field.blur();
  else if (!field && press(desk, event)) event.preventDefault();
  desk.redraw();
}
