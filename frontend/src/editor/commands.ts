/** What keys and buttons do, where that takes the selection, the sheet and the desk together. */
import type { Label, Relation } from "../api/types";
import { t } from "../i18n";
import { overlaps, type Stretch } from "../text/stretch";
import type { Desk } from "./desk";
import { placeCaret, selected } from "./selection";
import type { Sheet } from "./sheet";

const RECENT = 6;

export function mark(desk: Desk, sheet: Sheet, stretch: Stretch, label: string) {
  sheet.add(stretch, label);
  placeCaret(sheet.text, stretch.end);
  if (desk.pen && sheet.active) sheet.active.byPen = true;
}

/** Labels the selection; or else relabels the entity in hand; or else picks the label up, or puts it down. */
export function applyLabel(desk: Desk, sheet: Sheet, name: string, stretch = selected(sheet.text)) {
  if (!desk.recent.includes(name)) desk.recent = [...desk.recent, name].slice(-RECENT);
  if (stretch) mark(desk, sheet, stretch, name);
  else if (sheet.entity && !sheet.target?.byPen) sheet.change(sheet.index, { label: name });
  else desk.pen = desk.pen === name ? null : name;
}

/** Offers the types that fit, the other way round if none fits this way. A single one is taken at once. */
export function link(desk: Desk, sheet: Sheet, from: number, to: number, instead = -1) {
  const [first, second] = [sheet.work.entities[from], sheet.work.entities[to]];
  sheet.linking = null;
  if (!first || !second || from === to) return;
  const forward = desk.labels.fitting(first, second).length > 0;
  const [head, tail] = forward ? [first, second] : [second, first];
  const labels = desk.labels.fitting(head, tail);
  const choose = ({ name }: Label) =>
    sheet.relate({ head: forward ? from : to, tail: forward ? to : from, label: name }, instead);
  if (!labels[0]) sheet.refuse("No relation fits these two labels.");
  else if (labels.length === 1) choose(labels[0]);
  else
    desk.dialog = {
      kind: "palette",
      title: `${sheet.wording(head)} → ${sheet.wording(tail)}`,
      labels,
      choose,
    };
}

export function startLink(desk: Desk, sheet: Sheet) {
  if (sheet.linking !== null) return link(desk, sheet, sheet.linking, sheet.index);
  if (!sheet.entity) return void sheet.refuse("Pick an entity first.");
  sheet.linking = sheet.index;
  if (sheet.visit(1)) return;
  sheet.linking = null;
  sheet.refuse("No relation fits this entity and another.");
}

export function openPalette(desk: Desk, sheet: Sheet) {
  const stretch = selected(sheet.text); // the palette's box takes the selection away
  const index = sheet.target?.kind === "relation" && !stretch ? sheet.target.index : -1;
  const relation = sheet.work.relations[index];
  if (relation) return link(desk, sheet, relation.head, relation.tail, index);
  if (sheet.hovered) sheet.pick(sheet.index);
  const about = stretch ?? sheet.entity;
  desk.dialog = {
    kind: "palette",
    title: about ? sheet.wording(about) : t("Labels"),
    labels: desk.labels.entities,
    choose: ({ name }) => applyLabel(desk, sheet, name, stretch),
  };
}

export function openQuestion(desk: Desk, sheet: Sheet) {
  if (desk.mayPutOff) desk.dialog = { kind: "question", about: selected(sheet.text) ?? sheet.entity ?? null };
}

/** Yes or no to a suggestion. That is the whole answer to a one-span question; elsewhere the next one comes up. */
export function judge(desk: Desk, sheet: Sheet, yes: boolean) {
  if (sheet.task.purpose === "verify") {
    if (yes || sheet.edit({ entities: [], relations: [] })) desk.submit();
  } else if (sheet.entity) {
    if (yes) sheet.change(sheet.index, {});
    else sheet.remove({ kind: "entity", index: sheet.index });
    sheet.toNextSuggestion();
  } else if (sheet.target) {
    if (yes) sheet.confirmRelation(sheet.work.relations[sheet.target.index] as Relation);
    else sheet.remove(sheet.target);
  }
}

/** A dispute that was passed over would count as “nothing here”, so it takes a second Enter. */
export function submit(desk: Desk, sheet: Sheet) {
  const warning = t("Some disputes are open. Submit again to leave them unmarked.");
  const drawn = sheet.work.entities.filter((entity) => !sheet.origin.entities.includes(entity));
  const open = sheet.disputes.some(
    (each, at) => !(at in sheet.taken) && !drawn.some((e) => overlaps(e, each)),
  );
  if (sheet.task.purpose === "adjudicate" && open && sheet.message !== warning) sheet.message = warning;
  else desk.submit();
}
