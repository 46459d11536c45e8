/** The page's state: which task is open, how it is left, and what lasts from one task to the next. */

import { type ApiError, Client } from "../../api/client";
import { type Kept, keptCopies, type Question, savedWork, withCopy } from "../../api/localCopy";
import { sameMarks } from "../../api/merge";
import { recover } from "../../api/recovery";
import { type Exit, RETRY_MS, Saver } from "../../api/saver";
import type {
  Attribute,
  Config,
  Entity,
  Feedback,
  Guideline,
  Label,
  OwnWork,
  Progress,
  Reply,
  Task,
  Work,
} from "../../api/types";
import { t } from "../../i18n";
import type { Stretch } from "../../text/stretch";
import { storedDensity } from "./density";
import { Labels } from "./labels";
import { pickMisfit } from "./misfits";
import { pointAtMissing } from "./requirements";
import { type TaskContext, TaskState } from "./taskState";

const REFRESH_MS = 30_000;
/** Nobody reads a document faster, so a key within this time was meant for the one before. */
export const GLANCE_MS = 300;

export type Dialog =
  | { kind: "help" | "work" | "guideline" }
  | { kind: "unsent"; leave: () => void }
  | { kind: "value"; attribute: Attribute }
  | { kind: "question"; about: Stretch | null }
  | { kind: "palette"; title: string; labels: Label[]; choose: (label: Label) => void };

export class EditorState implements TaskContext {
  readonly client: Client;
  labels: Labels;
  state: TaskState | null = null;
  saver: Saver | null = null;
  /** Counts the openings of tasks, so that each gets a page of its own. */
  opened = 0;
  /** The label that each new selection gets. */
  pen: string | null = null;
  /** The first key of a label's pair, while the second is awaited. */
  firstKey = "";
  density = storedDensity();
  dialog: Dialog | null = null;
  progress: Progress | null = null;
  guideline: Guideline | null = null;
  /** The same task as another tab has saved it. */
  rival: Task | null = null;
  /** The known answer to a qualification task, shown before the next one. */
  feedback: Feedback | null = null;
  /** What was typed into the Ask box. It lasts until it is sent, or the task is left. */
  question = "";
  problem = "";
  /** What has just been done, where no next task shows it. */
  news = "";
  /** Why no task could be fetched. It goes as soon as the server answers again. */
  error: ApiError | null = null;
  redraw = () => {};
  /** Keeps the page's address on a document that was opened from a list, so that a reload shows it again. */
  showAddress = (_document: number | null) => {};
  private fetching = false;
  /** When leaving a task last brought up something new. */
  private arrived = -Infinity;
  private refreshed = -Infinity;

  constructor(readonly config: Config) {
    this.client = new Client(config);
    this.labels = new Labels(config.labels);
  }

  /** Whether the open task is only to be read. */
  get viewing(): boolean {
    return !!(this.state?.task.locked || this.feedback);
  }

  get editable(): boolean {
    return !(this.saver?.leaving || this.fetching || this.viewing || this.rival);
  }

  /** Whether what is on screen came up too lately to have been seen. */
  get unseen(): boolean {
    return performance.now() - this.arrived < GLANCE_MS && (this.viewing || !this.state?.canUndo);
  }

  /** What the top of the page says of the work. */
  get saving(): "failed" | "saving" | "unsent" | "saved" {
    if (this.saver?.error) return "failed";
    if (this.saver?.unsaved) return "saving";
    return this.state?.unsent ? "unsent" : "saved";
  }

  edited(work: Work) {
    this.saver?.save(work);
  }

  marked(entities: Entity[]) {
    const { state } = this;
    const asked = entities.filter(({ label }) => this.labels.named(label)?.attributes.length);
    if (!state || state.task.blind || !asked.length) return;
    // The others go along, as a cue such as 无 reaches across a list of entities.
    const bare = state.work.entities.map(({ start, end, label }) => ({ start, end, label }));
    const places = asked.map((entity) => state.work.entities.indexOf(entity));
    this.client
      .call<{ entities: Entity[] }>("POST", `tasks/${state.task.id}/values/`, { entities: bare })
      .then(
        (reply) => {
          if (state !== this.state) return;
          for (const [at, entity] of asked.entries())
            state.suggestValues(entity, reply.entities[places[at] ?? -1] ?? entity);
          this.redraw();
        },
        () => {}, // offline, nothing is suggested
      );
  }

  /** Lays over the open task what the browser still holds of it. */
  private adopt(state: TaskState, saver: Saver, carried: Kept[]) {
    const found = keptCopies(this.config).filter(({ task }) => task === state.task.id);
    const copies = [...found, ...carried];
    if (!copies.length) return;
    this.question = copies.find(({ question }) => question)?.question?.text ?? this.question;
    const taken = state.edit(copies.reduce(withCopy, state.work)) && saver.kept;
    if (taken || state.task.locked) for (const copy of found) copy.forget();
  }

  private open(task: Task | null, carried: Kept[] = []) {
    if (task?.id !== this.state?.task.id) this.question = "";
    this.news = "";
    this.showAddress(task?.at_hand ? task.document.id : null);
    [this.state, this.saver, this.rival, this.feedback] = [null, null, null, null];
    if (task) {
      this.state = new TaskState(task, task.locked ? null : task.draft, this);
      const covered = () => this.labels.all.map(({ id }) => id);
      const changed = this.saverChanged.bind(this);
      this.saver = new Saver(this.client, task.id, task.version, this.state.work, covered, changed);
      this.adopt(this.state, this.saver, carried);
      if (task.stamp !== this.config.stamp) void this.readLabels(task.stamp);
    }
    this.opened += 1;
    if (!task) this.progress = null;
    if (!task) this.refresh();
    // Only once the task is painted, which these requests and their redraws would hold up.
    else if (performance.now() - this.refreshed > REFRESH_MS)
      requestAnimationFrame(() => setTimeout(() => this.refresh()));
    this.redraw();
  }

  /** Progress and the guideline, fetched behind the task. A failure only leaves the old ones showing. */
  private refresh() {
    this.refreshed = performance.now();
    const read = <T>(path: string, use: (found: T) => void) =>
      this.client
        .project<T>("GET", path)
        .then(use, () => {})
        .then(() => this.redraw());
    void read<Progress>("queue/", (found) => {
      this.progress = found;
    });
    void read<Guideline>("guideline/", (found) => {
      this.guideline = found;
    });
  }

  /** A lead may add or rename labels while the page is open. */
  private async readLabels(stamp: string) {
    const reply = await this.client.project<{ results: Label[] }>("GET", "labels/").catch(() => null);
    if (!reply) return;
    const [old, { state }] = [this.labels, this];
    [this.labels, this.config.stamp] = [new Labels(reply.results), stamp];
    if (!this.labels.named(this.pen)) this.pen = null;
    if (state && this.saver?.error) state.edit(this.labels.renamed(state.work, old));
    this.redraw();
  }

  private async fetch(request: () => Promise<Task | null>, again = () => this.next()) {
    if (this.fetching) return;
    this.fetching = true;
    try {
      const task = await request();
      [this.error, this.fetching] = [null, false];
      this.open(task);
    } catch (caught) {
      const error = caught as ApiError;
      this.fetching = false;
      if (error.retryable) this.error = error;
      else this.problem = error.message;
      if (error.retryable && !this.state) setTimeout(again, RETRY_MS);
      this.redraw();
    }
  }

  /** The queue's next task, or for a lead the task on this document. */
  next(document?: number): Promise<void> {
    return this.fetch(
      async () => {
        const { joined, refusals } = await recover(this.client);
        if (refusals[0]) this.problem = this.explain(refusals[0]);
        if (document) return this.client.project("POST", `documents/${document}/open/`);
        const task =
          joined[0] && (await this.client.call<Task>("GET", `tasks/${joined[0]}/`).catch(() => null));
        if (!task) return this.client.project("POST", `next/${this.client.wish}`);
        this.problem = t("Your marks from two tabs are joined here. Look them over, then submit.");
        return task;
      },
      () => this.next(document),
    );
  }

  /** Opens the same document again, as it now stands. */
  private async conclude({ document }: Task, news: string) {
    await this.next(document.id);
    this.news = news;
    this.redraw();
  }

  undoCorrection() {
    const task = this.state?.task;
    if (!task) return;
    this.goElsewhere(() =>
      this.client.project("POST", `documents/${task.document.id}/undo-correction/`).then(
        () => this.conclude(task, t("The correction is undone.")),
        (error: ApiError) => {
          this.problem = error.message || t("The server cannot be reached.");
          this.redraw();
        },
      ),
    );
  }

  /** Work of this kind comes first from now on. The open task keeps its draft. */
  prefer(kind: string) {
    this.client.kind = kind;
    this.resume();
  }

  acknowledgeReplies() {
    const last = this.progress?.replies.at(-1)?.id;
    if (this.progress) this.progress = { ...this.progress, replies: [] };
    this.client.project("POST", "replies/seen/", { last }).catch(() => {}); // unrecorded, they show again
  }

  private explain({ code, message }: ApiError): string {
    const alone = this.config.solo && code === "task_taken";
    return alone ? t("This document has left the queue. Your work is kept as a draft.") : message;
  }

  private saverChanged(refusal?: ApiError, exit?: Exit | null) {
    if (!this.saver?.error) this.error = null; // the server has just answered
    if (refusal) void this.refused(refusal, exit);
    else this.redraw();
  }

  private async refused(error: ApiError, exit?: Exit | null) {
    if (error.code === "draft_conflict") await this.meetRival(exit);
    else if (error.code.startsWith("task_")) {
      this.problem = this.explain(error);
      this.saver?.abandon();
      await this.next();
    } else if (error.code === "relation_ends") {
      await this.readLabels(this.config.stamp);
      if (this.state) pickMisfit(this.state);
    } else if (error.status === 400) await this.readLabels(this.config.stamp);
    this.redraw();
  }

  /** Another tab has saved this task. There is a choice to make only if that would change the marks here. */
  private async meetRival(exit?: Exit | null) {
    const { saver, state } = this;
    const rival = await this.client.call<Task>("GET", `tasks/${state?.task.id}/`).catch(() => null);
    if (!rival || !saver || !state || saver !== this.saver || saver.leaving) return;
    this.rival = rival;
    if (sameMarks(withCopy(savedWork(rival), saver.copy), state.work)) {
      this.reconcile(true);
      if (exit) this.saver.leave(exit);
    } else if (exit?.verb === "submit" || exit?.verb === "question") {
      this.problem = t("It was not sent. Look over the marks, then send it again.");
    }
  }

  /** Ends a conflict with another tab. Either way, nothing that it saved is lost. */
  reconcile(keepOurs: boolean) {
    const { rival, state, saver } = this;
    if (!rival || !state || !saver) return;
    const ours = keepOurs ? [saver.copy] : [];
    if (rival.done) {
      // It is submitted work now, and what this tab adds is a change to that.
      saver.abandon();
      return this.open(rival, ours);
    }
    [saver.version, saver.error, this.rival] = [rival.version, null, null];
    state.edit({ ...ours.reduce(withCopy, savedWork(rival)) });
    state.pick(-1);
  }

  private leave(verb: Exit["verb"], then: Exit["done"], question?: Question) {
    if (this.saver?.leaving || this.fetching || this.rival) return;
    this.dialog = null;
    if (this.saver?.waiting) return void this.saver.flush(); // the page offers to take it back
    this.problem = "";
    const done = (reply: Reply) => {
      this.arrived = performance.now();
      then(reply);
    };
    if (this.saver && !this.feedback) this.saver.leave({ verb, done, question });
    else done({ next: null });
  }

  /** Leaves without an answer, after asking what becomes of a change to submitted work. */
  private goElsewhere(go: () => unknown) {
    const leave = () => this.leave("leave", go);
    if (this.state?.unsent && !this.saver?.waiting) this.dialog = { kind: "unsent", leave };
    else leave();
  }

  submit() {
    const task = this.state?.task;
    if (this.unseen || (task?.at_hand && task.locked)) return;
    if (!task || this.viewing) return void this.next();
    if (this.state && pointAtMissing(this.state, this.labels)) {
      this.dialog = null;
      return;
    }
    const changed = this.state?.unsent;
    this.leave("submit", ({ next, feedback }: Reply) => {
      if (task.purpose === "correct")
        return void this.conclude(
          task,
          t(changed ? "Your correction is saved, and counts at once." : "Nothing was changed."),
        );
      if (this.progress && !task.done) {
        const { kinds } = this.progress;
        this.progress = {
          ...this.progress,
          done: this.progress.done + 1,
          left: Math.max(this.progress.left - 1, 0),
          kinds: { ...kinds, [task.purpose]: Math.max((kinds[task.purpose] ?? 0) - 1, 0) },
        };
      }
      if (this.progress?.unsent && task.done) this.refresh();
      if (feedback) this.feedback = feedback;
      else this.open(next);
    });
  }

  /** Whether the open task may be skipped or asked about. */
  get mayPutOff(): boolean {
    const task = this.state?.task;
    return !!task && !task.done && !task.at_hand && task.purpose !== "qualify";
  }

  skip() {
    if (this.mayPutOff && !this.unseen) this.leave("skip", ({ next }) => this.open(next));
  }

  ask(about: Stretch | null) {
    const text = this.question;
    this.leave("question", ({ next }) => this.open(next), { text, start: about?.start, end: about?.end });
  }

  reopen(task: number) {
    this.goElsewhere(() => this.fetch(() => this.client.call("GET", `tasks/${task}/`)));
  }

  resume() {
    this.goElsewhere(() => this.next());
  }

  async back() {
    const before = this.state?.task.done ? this.state.task.id : 0;
    try {
      const [row] = (await this.client.project<{ results: OwnWork[] }>("GET", `work/?before=${before}`))
        .results;
      this.error = null;
      if (row) this.reopen(row.id);
      else this.problem = t("You have no earlier work here.");
    } catch (caught) {
      this.error = caught as ApiError;
    }
    this.redraw();
  }

  acknowledgeGuideline() {
    if (this.guideline) this.guideline = { ...this.guideline, changes_html: null };
    const read = { version: this.guideline?.version };
    this.client.project("POST", "guideline/seen/", read).catch(() => {}); // unrecorded, the changes show again
  }
}
