/** One task as it is being edited: its work, what is picked in it, and its history. No DOM and no network. */
import { answerOf } from "../../api/localCopy";
import { sameMarks } from "../../api/merge";
import type { Attribute, Config, Entity, Label, Relation, Task, Work } from "../../api/types";
import { type Message, t } from "../../i18n";
import { Offsets } from "../../text/offsets";
import { overlaps, type Stretch, stepped, trimmed } from "../../text/stretch";
import { confirmed, placeOf, relationKey, replaced, withEntity, without, withRelation } from "./answers";
import { isLong } from "./density";
import { changesOtherLabels } from "./difference";
import { type Dispute, disputesOf } from "./disputes";
import { allows, type Labels } from "./labels";
import { warnOfMisfit } from "./misfits";
import { toNextSuggestion } from "./tabOrder";

export type Edge = "start" | "end";

export interface Pick {
  kind: "entity" | "relation";
  index: number;
  /** It is in hand only because it has just been marked, so the next click on a label is about what comes next. */
  fresh?: boolean;
  /** It was picked in the text, so the page stays where it is. */
  clicked?: boolean;
}

interface Step {
  work: Work;
  /** The option taken in each dispute. */
  taken: Record<number, number>;
}

export interface TaskContext {
  config: Config;
  labels: Labels;
  /** Whether an edit may be made now. */
  readonly editable: boolean;
  edited(work: Work): void;
  /** A person has marked these, so the rules have not seen them yet. */
  marked(entities: Entity[]): void;
}

export class TaskState {
  readonly text: Offsets;
  readonly long: boolean;
  readonly disputes: Dispute[];
  /** What the task started from, before any draft. */
  readonly origin: Work;
  active: Pick | null = null;
  /** The tag under the mouse, which keys act on unless something else was picked. */
  hovered: Pick | null = null;
  /** The relation that is being filled from an entity's card. It ends with the linking. */
  slot: Label | null = null;
  /** The labels that are not drawn. They still belong to the work, and show again in the next task. */
  hidden: string[] = [];
  message = "";
  private linkingFrom: number | null = null;
  private now: Step;
  private readonly past: Step[] = [];
  private future: Step[] = [];
  /** Where the doubtful suggestions started. They keep their turn after being confirmed. */
  readonly early: Set<number>;
  /** The relations that came with suggested entities. They carry no source. */
  private readonly offered: Set<string>;

  constructor(
    readonly task: Task,
    draft: Work | null,
    private readonly around: TaskContext,
  ) {
    const complete = (work: Work) => ({
      ...work,
      entities: work.entities.map((e) => around.labels.completed(e)),
    });
    this.text = new Offsets(task.document.text);
    this.long = isLong(task.document.text);
    this.disputes = disputesOf(task, around.labels);
    this.origin = complete(answerOf(task));
    this.now = { work: draft ? complete(draft) : this.origin, taken: {} };
    this.early = new Set(this.work.entities.filter((e) => this.doubtful(e)).map(({ start }) => start));
    const offered = task.relations.filter(({ head, tail }) =>
      [head, tail].every((end) => this.suggested(task.entities[end] as Entity)),
    );
    this.offered = new Set(offered.map((relation) => relationKey(task, relation)));
    if (task.purpose === "verify" || task.purpose === "backfill") toNextSuggestion(this);
  }

  get work(): Work {
    return this.now.work;
  }

  get labels(): Labels {
    return this.around.labels;
  }

  /** The entity from which a relation is being drawn. */
  get linking(): number | null {
    return this.linkingFrom;
  }

  set linking(index: number | null) {
    [this.linkingFrom, this.slot] = [index, null];
  }

  get taken(): Record<number, number> {
    return this.now.taken;
  }

  /** Whether it has been changed, and is in no queue that would bring it back. The change counts only once submitted. */
  get unsent(): boolean {
    return (
      !!(this.task.done || this.task.at_hand) &&
      this.work !== this.origin &&
      !sameMarks(this.origin, this.work)
    );
  }

  /** The first dispute that is still open, or -1. */
  get dispute(): number {
    return this.disputes.findIndex((_dispute, at) => !(at in this.taken));
  }

  get target(): Pick | null {
    return this.active && !this.active.fresh ? this.active : (this.hovered ?? this.active);
  }

  /** The place of the entity that keys act on, or -1. */
  get index(): number {
    return this.target?.kind === "entity" ? this.target.index : -1;
  }

  get entity(): Entity | undefined {
    return this.work.entities[this.index];
  }

  wording({ start, end }: Stretch): string {
    return this.text.slice(start, end);
  }

  suggested({ source, confidence }: Entity): boolean {
    if (this.task.done) return false;
    return confidence !== undefined || (this.task.purpose === "label" && !!source && source !== "person");
  }

  suggestedRelation(relation: Relation): boolean {
    const key = relationKey(this.work, relation);
    return !this.task.done && this.offered.has(key) && !this.work.confirmed_relations?.includes(key);
  }

  /** The work with this relation as a person's own. A draft keeps that. */
  private confirming(relation: Relation): Work {
    const { work } = this;
    if (!this.suggestedRelation(relation)) return work;
    return {
      ...work,
      confirmed_relations: [...(work.confirmed_relations ?? []), relationKey(work, relation)],
    };
  }

  confirmRelation(relation: Relation) {
    this.edit(this.confirming(relation));
  }

  unsure(confidence?: number): boolean {
    return confidence !== undefined && confidence <= this.around.config.band[1];
  }

  /** Whether a machine is unsure of the entity, or of one of its values. */
  doubtful({ confidence, attribute_confidence: guesses = {} }: Entity): boolean {
    return [confidence, ...Object.values(guesses)].some((each) => this.unsure(each));
  }

  pick(index: number, kind: Pick["kind"] = "entity") {
    [this.active, this.hovered, this.message] = [index < 0 ? null : { kind, index }, null, ""];
    const label = (kind === "entity" ? this.work.entities : this.work.relations)[index]?.label ?? "";
    if (this.hidden.includes(label)) this.hidden = this.hidden.filter((each) => each !== label);
  }

  /** Picking a mark of that label shows it again, so that keys never act on what cannot be seen. */
  hide(label: string, hidden: boolean) {
    this.pick(-1);
    this.hidden = hidden ? [...this.hidden, label] : this.hidden.filter((each) => each !== label);
  }

  refuse(message: Message): false {
    this.message = t(message);
    return false;
  }

  private show(step: Step) {
    [this.now, this.message] = [step, ""];
    this.around.edited(step.work);
  }

  edit(work: Work, taken = this.taken): boolean {
    if (this.task.locked) return this.refuse("This work can no longer be changed.");
    if (!this.around.editable) return this.refuse("Nothing can be changed just now.");
    if (work === this.work && taken === this.taken) return true;
    const only = this.task.editable_labels;
    if (only && changesOtherLabels(this.work, work, only)) {
      this.message = t("Only these labels can be changed here: {labels}.", { labels: only.join(", ") });
      return false;
    }
    this.past.push(this.now);
    this.future = [];
    this.show({ work, taken });
    return true;
  }

  /** Words about the answer, which have their own undo in their text boxes. */
  remark(remarks: Partial<Work>) {
    if (this.around.editable) this.show({ ...this.now, work: { ...this.work, ...remarks } });
  }

  /** Gives a new entity the values that the rules suggest, as part of the step that marked it. */
  suggestValues(asked: Entity, { attributes, attribute_confidence }: Entity) {
    const index = this.work.entities.indexOf(asked); // none, if it has been changed since
    if (index < 0 || !attribute_confidence || !this.around.editable) return;
    const entity = this.labels.completed({ ...asked, attributes, attribute_confidence });
    this.show({ ...this.now, work: replaced(this.work, index, entity) });
  }

  undo() {
    this.step(this.past, this.future);
  }

  redo() {
    this.step(this.future, this.past);
  }

  private step(from: Step[], to: Step[]) {
    const step = this.around.editable && from.pop();
    if (!step) return;
    to.push(this.now);
    this.pick(-1);
    this.linking = null;
    this.show({ ...step, work: { ...step.work, notes: this.work.notes, hard_case: this.work.hard_case } });
  }

  get canUndo(): boolean {
    return this.past.length > 0;
  }

  get canRedo(): boolean {
    return this.future.length > 0;
  }

  private fits(entity: Entity, instead: number): boolean {
    const twin = placeOf(this.work, entity);
    if (twin >= 0 && twin !== instead) return this.refuse("That entity is already there.");
    if (this.around.config.allowOverlaps) return true;
    const clash = this.work.entities.some((other, at) => at !== instead && overlaps(other, entity));
    return !clash || this.refuse("This project does not allow overlapping entities.");
  }

  /** Marking exactly a suggestion's text corrects or confirms it, instead of laying a second entity over it. */
  add(stretch: Stretch, label: string) {
    const entity = this.labels.completed({ ...stretch, label });
    const twin = placeOf(this.work, entity);
    const exact = (e: Entity) => e.start === stretch.start && e.end === stretch.end && this.suggested(e);
    const index = twin >= 0 ? twin : this.work.entities.findIndex(exact);
    if (index >= 0) this.change(index, { label });
    else if (this.fits(entity, -1) && this.edit(withEntity(this.work, entity))) {
      this.pick(this.work.entities.length - 1);
      this.around.marked([entity]);
    }
  }

  change(index: number, changes: Partial<Entity>) {
    const old = this.work.entities[index];
    if (!old) return;
    const entity = this.labels.completed({ ...confirmed(old), ...changes });
    const moved = placeOf(this.work, entity) !== index;
    if ((!moved || this.fits(entity, index)) && this.edit(replaced(this.work, index, entity))) {
      this.pick(index);
      warnOfMisfit(this);
    }
  }

  moveEdge(index: number, edge: Edge, to: number) {
    const old = this.work.entities[index];
    if (!old || old[edge] === to) return;
    if (to < 0 || to > this.text.length) return void this.refuse("An entity cannot leave the text.");
    const stretch = trimmed(this.text, { ...old, [edge]: to });
    if (stretch) this.change(index, stretch);
    else this.refuse("An entity needs at least one character.");
  }

  /** By one character, passing over blanks. */
  nudge(edge: Edge, by: 1 | -1) {
    if (!this.entity) return;
    let to = stepped(this.text, this.entity[edge], by);
    const inner = edge === "end" ? -1 : 0;
    while (to + inner >= 0 && /^\s$/.test(this.text.slice(to + inner, to + inner + 1)))
      to = stepped(this.text, to, by);
    this.moveEdge(this.index, edge, to);
  }

  remove({ kind, index }: Pick) {
    const { work } = this;
    const rest =
      kind === "entity"
        ? without(work, (_entity, at) => at === index)
        : { ...work, relations: work.relations.toSpliced(index, 1) };
    if (!this.edit(rest)) return;
    this.pick(-1);
    this.linking = null;
  }

  /** Sets a value, or else steps to the next one. */
  setAttribute({ name, choices, default: usual }: Attribute, value?: string) {
    const ring = usual ? choices : ["", ...choices];
    const following = ring[(ring.indexOf(this.entity?.attributes?.[name] ?? "") + 1) % ring.length] ?? "";
    this.change(this.index, { attributes: { ...this.entity?.attributes, [name]: value ?? following } });
  }

  relate(relation: Relation, instead = -1) {
    const relations = this.work.relations.filter((_relation, at) => at !== instead);
    this.linking = null;
    if (this.edit(withRelation({ ...this.confirming(relation), relations }, relation))) {
      this.pick(this.work.relations.length > relations.length ? relations.length : -1, "relation");
    }
  }

  /** Or closes it, if it is open. */
  openSlot(head: number, slot: Label) {
    const closing = this.slot === slot && this.linking === head;
    this.pick(head);
    this.linking = closing ? null : head;
    if (!closing) this.slot = slot;
  }

  /** Fills the open slot with an entity, which is marked if it is new. The card stays, for its next slot. */
  fillSlot(given: Entity) {
    const { slot, linking: head } = this;
    if (!slot || head === null) return;
    if (!allows(slot.tails, given)) return void this.refuse("No relation fits these two labels.");
    const entity = this.labels.completed(given);
    if (placeOf(this.work, entity) < 0 && !this.fits(entity, -1)) return;
    const work = withEntity(this.work, entity);
    const [tail, fresh] = [placeOf(work, entity), work !== this.work];
    this.linking = null;
    if (tail === head || this.edit(withRelation(work, { head, tail, label: slot.name }))) this.pick(head);
    if (this.active) this.active.clicked = true;
    if (fresh) this.around.marked([entity]);
  }

  take(dispute: number, option: number) {
    const work = this.disputes[dispute]?.options[option]?.take(this.work);
    if (work && this.edit(work, { ...this.taken, [dispute]: option })) this.pick(-1);
  }

  mayLink(head: Entity, tail: Entity): boolean {
    const { labels } = this;
    if (this.slot) return head !== tail && allows(this.slot.tails, tail);
    return head !== tail && labels.fitting(head, tail).length + labels.fitting(tail, head).length > 0;
  }
}
