/** Saves one task's work behind the edits: one request at a time, tried again until it gets through. */
import type { ApiError, Client } from "./client";
import { forget, type Kept, keep, type Question } from "./localCopy";
import { changedMarks } from "./merge";
import type { Reply, Work } from "./types";

const PAUSE_MS = 300;
export const RETRY_MS = 2000;

/** How a task is left. `leave` only waits for the draft. */
export interface Exit {
  verb: "submit" | "skip" | "question" | "leave";
  question?: Question;
  done: (reply: Reply) => void;
}

/** A name for one opening of a task in one tab. */
export const newWriter = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

export class Saver {
  error: ApiError | null = null;
  exit: Exit | null = null;
  /** Whether the browser holds a copy of what is unsaved. */
  kept = true;
  private readonly writer = newWriter();
  /** The marks that were changed since the last save. */
  private readonly touched = new Set<string>();
  private dirty = false;
  private sending = false;
  private timer = 0;

  constructor(
    private readonly client: Client,
    private readonly task: number,
    public version: number,
    private work: Work,
    /** The ids of the labels on screen. One that is added meanwhile was not looked for. */
    private readonly covered: () => number[],
    private readonly changed: (refusal?: ApiError, exit?: Exit | null) => void,
  ) {}

  get unsaved(): boolean {
    return this.dirty || this.sending || this.exit !== null;
  }

  /** The task is on its way out, so an edit would come too late. */
  get leaving(): boolean {
    return this.exit !== null && (this.sending || !this.error);
  }

  private get body() {
    return { ...this.work, covered: this.covered(), version: this.version, writer: this.writer };
  }

  /** A submit or a question that has not got through yet. */
  get waiting(): "submit" | "question" | null {
    const verb = this.exit?.verb;
    return verb === "submit" || verb === "question" ? verb : null;
  }

  get copy(): Kept {
    const { body, exit, touched } = this;
    return { body, submit: exit?.verb === "submit", question: exit?.question, touched: [...touched] };
  }

  private keep() {
    this.kept = keep(this.client.config, this.task, this.copy);
  }

  private later(wait: number) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.flush(), wait);
  }

  /** A submit or a question that waits takes the edit along. Any other way out is given up. */
  save(work: Work) {
    for (const key of changedMarks(this.work, work)) this.touched.add(key);
    [this.work, this.dirty] = [work, true];
    if (!this.waiting) this.exit = null;
    this.keep();
    this.later(PAUSE_MS);
  }

  leave(exit: Exit) {
    this.exit = exit;
    void this.flush();
    if (this.waiting) this.keep();
  }

  /** Takes back a submit or a question that waits. */
  stay() {
    if (this.leaving) return;
    this.exit = null;
    this.save(this.work);
  }

  private async step() {
    const { exit, work } = this;
    const path = `tasks/${this.task}/`;
    if (this.dirty && exit?.verb !== "submit") {
      this.version = (await this.client.call<{ version: number }>("PUT", `${path}draft/`, this.body)).version;
      this.dirty = this.work !== work;
      if (!this.dirty) this.touched.clear();
    } else if (exit) {
      const body = exit.verb === "submit" ? this.body : exit.question;
      const reply: Reply =
        exit.verb === "leave"
          ? { next: null }
          : await this.client.call("POST", `${path}${exit.verb}/${this.client.wish}`, body);
      [this.dirty, this.exit] = [false, null];
      forget(this.client.config, this.task, this.writer); // before the next page looks for copies
      exit.done(reply);
    }
  }

  async flush() {
    clearTimeout(this.timer);
    if (this.sending || !this.unsaved) return;
    this.sending = true;
    let refusal: [ApiError?, (Exit | null)?] = [];
    try {
      while (this.dirty || this.exit) await this.step();
      this.error = null;
      forget(this.client.config, this.task, this.writer);
    } catch (caught) {
      this.error = caught as ApiError;
      if (this.error.retryable) this.later(RETRY_MS);
      else {
        [refusal, this.exit] = [[this.error, this.exit], null];
        this.keep();
      }
    }
    this.sending = false;
    this.changed(...refusal);
  }

  /** Its work is kept elsewhere: on the server, or by the saver that follows it. */
  abandon() {
    clearTimeout(this.timer);
    this.dirty = false;
    forget(this.client.config, this.task, this.writer);
  }
}
