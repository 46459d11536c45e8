/** The page's state: which task is open, how it is left, and what lasts from one task to the next. */
import { type ApiError, Client } from "../../api/client";
import { forget, kept, recover } from "../../api/localCopy";
import { type Exit, RETRY_MS, Saver } from "../../api/saver";
import type {
  Config,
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
import { union } from "./answers";
import { Labels } from "./labels";
import { type TaskContext, TaskState } from "./taskState";

const REFRESH_MS = 30_000;

export type Dialog =
  | { kind: "help" | "work" | "guideline" }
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
  recent: string[] = [];
  dialog: Dialog | null = null;
  progress: Progress | null = null;
  guideline: Guideline | null = null;
  /** The same task as another tab has saved it. */
  rival: Task | null = null;
  /** The known answer to a qualification task, shown before the next one. */
  feedback: Feedback | null = null;
  problem = "";
  /** Why no task could be fetched. */
  error: ApiError | null = null;
  redraw = () => {};
  private fetching = false;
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

  edited(work: Work) {
    this.saver?.save(work);
  }

  private open(task: Task | null) {
    [this.state, this.saver, this.rival, this.feedback] = [null, null, null, null];
    if (task) {
      const left = kept(this.config, task.id)?.body;
      this.state = new TaskState(task, task.locked ? null : (left ?? task.draft), this);
      const changed = (refusal?: ApiError) => (refusal ? this.refused(refusal) : this.redraw());
      const covered = () => this.labels.all.map(({ id }) => id);
      this.saver = new Saver(this.client, task.id, (left ?? task).version, this.state.work, covered, changed);
      if (left && task.locked) forget(this.config, task.id, left.writer);
      else if (left) this.saver.save(this.state.work);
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

  private async fetch(request: () => Promise<Task | null>) {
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
      if (error.retryable && !this.state) setTimeout(() => this.next(), RETRY_MS);
      this.redraw();
    }
  }

  next() {
    return this.fetch(async () => {
      await recover(this.client);
      return this.client.project("POST", "next/");
    });
  }

  private async refused(error: ApiError) {
    const task = this.state?.task.id;
    if (error.code === "draft_conflict") {
      this.rival = await this.client.call<Task>("GET", `tasks/${task}/`).catch(() => null);
    } else if (error.code.startsWith("task_")) {
      this.problem = error.message;
      this.saver?.abandon();
      await this.next();
    } else if (error.status === 400) await this.readLabels(this.config.stamp);
    this.redraw();
  }

  /** Ends a conflict with another tab. Either way, nothing that it saved is lost. */
  reconcile(keepOurs: boolean) {
    const { rival, state, saver } = this;
    if (!rival || !state || !saver) return;
    const theirs = rival.draft ?? { entities: rival.entities, relations: rival.relations };
    [saver.version, saver.error, this.rival] = [rival.version, null, null];
    state.edit({ ...(keepOurs ? union(state.work, theirs) : theirs) });
    state.pick(-1);
  }

  private leave(verb: Exit["verb"], done: Exit["done"], body?: unknown) {
    if (this.saver?.leaving || this.fetching || this.rival) return;
    [this.problem, this.dialog] = ["", null];
    if (this.saver && !this.feedback) this.saver.leave({ verb, done, body });
    else done({ next: null });
  }

  submit() {
    const task = this.state?.task;
    if (!task || this.viewing) return void this.next();
    this.leave("submit", ({ next, feedback }: Reply) => {
      if (this.progress && !task.done) {
        this.progress = {
          ...this.progress,
          done: this.progress.done + 1,
          left: Math.max(this.progress.left - 1, 0),
        };
      }
      if (feedback) this.feedback = feedback;
      else this.open(next);
    });
  }

  /** Whether the open task may be skipped or asked about. */
  get mayPutOff(): boolean {
    return !!this.state && !this.state.task.done && this.state.task.purpose !== "qualify";
  }

  skip() {
    if (this.mayPutOff) this.leave("skip", ({ next }) => this.open(next));
  }

  ask(text: string, about: Stretch | null) {
    this.leave("question", ({ next }) => this.open(next), { text, start: about?.start, end: about?.end });
  }

  reopen(task: number) {
    this.leave("leave", () => this.fetch(() => this.client.call("GET", `tasks/${task}/`)));
  }

  resume() {
    this.leave("leave", () => this.next());
  }

  async back() {
    const before = this.state?.task.done ? this.state.task.id : 0;
    const found = await this.client
      .project<{ results: OwnWork[] }>("GET", `work/?before=${before}`)
      .catch(() => null);
    if (found?.results[0]) this.reopen(found.results[0].id);
    else this.problem = t(found ? "You have no earlier work here." : "The server cannot be reached.");
    this.redraw();
  }

  acknowledgeGuideline() {
    if (this.guideline) this.guideline = { ...this.guideline, changes_html: null };
    const read = { version: this.guideline?.version };
    this.client.project("POST", "guideline/seen/", read).catch(() => {}); // unrecorded, the changes show again
  }
}
