/** Saves one task's work behind the edits: one request at a time, tried again until it gets through. */
import type { ApiError, Client } from "./client";
import { forget, keep } from "./localCopy";
import type { Reply, Work } from "./types";

const PAUSE_MS = 300;
export const RETRY_MS = 2000;

/** How a task is left. `leave` only waits for the draft. */
export interface Exit {
  verb: "submit" | "skip" | "question" | "leave";
  body?: unknown;
  done: (reply: Reply) => void;
}

export class Saver {
  error: ApiError | null = null;
  exit: Exit | null = null;
  /** Whether the browser holds a copy of what is unsaved. */
  kept = true;
  private readonly writer = crypto.getRandomValues(new Uint32Array(2)).join("-");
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
    private readonly changed: (refusal?: ApiError) => void,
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

  private keep() {
    const submit = this.exit?.verb === "submit";
    this.kept = keep(this.client.config, this.task, { body: this.body, submit });
  }

  private later(wait: number) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.flush(), wait);
  }

  /** An edit takes back a submit that has not got through. */
  save(work: Work) {
    [this.work, this.dirty, this.exit] = [work, true, null];
    this.keep();
    this.later(PAUSE_MS);
  }

  leave(exit: Exit) {
    this.exit = exit;
    void this.flush();
    if (exit.verb === "submit") this.keep();
  }

  private async step() {
    const { exit, work } = this;
    const path = `tasks/${this.task}/`;
    if (this.dirty && exit?.verb !== "submit") {
      this.version = (await this.client.call<{ version: number }>("PUT", `${path}draft/`, this.body)).version;
      this.dirty = this.work !== work;
    } else if (exit) {
      const body = exit.verb === "submit" ? this.body : exit.body;
      const reply: Reply =
        exit.verb === "leave" ? { next: null } : await this.client.call("POST", `${path}${exit.verb}/`, body);
      [this.dirty, this.exit] = [false, null];
      exit.done(reply);
    }
  }

  async flush() {
    clearTimeout(this.timer);
    if (this.sending || !this.unsaved) return;
    this.sending = true;
    let refusal: ApiError | undefined;
    try {
      while (this.dirty || this.exit) await this.step();
      this.error = null;
      forget(this.client.config, this.task, this.writer);
    } catch (caught) {
      this.error = caught as ApiError;
      if (this.error.retryable) this.later(RETRY_MS);
      else {
        [refusal, this.exit] = [this.error, null];
        this.keep();
      }
    }
    this.sending = false;
    this.changed(refusal);
  }

  /** The server has kept the work of a task that is no longer ours. */
  abandon() {
    clearTimeout(this.timer);
    this.dirty = false;
    forget(this.client.config, this.task, this.writer);
  }
}
