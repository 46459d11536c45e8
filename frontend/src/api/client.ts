import type { Answer, Config, Task } from "./types";

/** `status` is 0 when the server was not reached. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message = "",
  ) {
    super(message);
  }
}

export class Client {
  constructor(private readonly config: Config) {}

  private async call<T>(method: string, path: string, body?: unknown): Promise<T> {
    const reply = await fetch(this.config.api + path, {
      method,
      headers: { "Content-Type": "application/json", "X-CSRFToken": this.config.csrf },
      body: JSON.stringify(body),
    }).catch(() => {
      throw new ApiError(0);
    });
    const data = await reply.json().catch(() => null);
    if (!reply.ok) throw new ApiError(reply.status, data?.message);
    return data;
  }

  next(): Promise<Task | null> {
    return this.call("POST", `projects/${this.config.project}/next/`);
  }

  async submit(task: Task, answer: Answer): Promise<Task | null> {
    return (await this.call<{ next: Task | null }>("POST", `tasks/${task.id}/submit/`, answer)).next;
  }

  async whyEmpty(): Promise<string> {
    const path = `projects/${this.config.project}/queue/`;
    return (await this.call<{ empty: { message: string } | null }>("GET", path)).empty?.message ?? "";
  }
}
