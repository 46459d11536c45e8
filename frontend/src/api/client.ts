import type { Config } from "./types";

const PATIENCE_MS = 30_000;

/** `status` is 0 when the server was not reached. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code = "",
    message = "",
  ) {
    super(message);
  }

  /** A new login changes the CSRF token, so a request from before it is refused with 403. */
  get signedOut(): boolean {
    return this.status === 401 || (this.status === 403 && this.message.includes("CSRF"));
  }

  /** Whether the same request may succeed later. */
  get retryable(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500 || this.signedOut;
  }
}

export class Client {
  /** The kind of work that this person has chosen to get first, if any. */
  kind = "";

  constructor(readonly config: Config) {}

  private get csrf(): string {
    const start = `${this.config.csrfCookie}=`;
    const cookie = document.cookie.split("; ").find((each) => each.startsWith(start));
    return cookie?.slice(start.length) ?? this.config.csrf;
  }

  async call<T>(method: string, path: string, body?: unknown): Promise<T> {
    let reply: Response;
    let data: { code?: string; message?: string } | null;
    try {
      reply = await fetch(this.config.api + path, {
        method,
        headers: { "Content-Type": "application/json", "X-CSRFToken": this.csrf },
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(PATIENCE_MS),
      });
      // A reply that breaks off, or a proxy's page in its place, is no answer.
      data = reply.status === 204 ? null : await reply.json();
    } catch {
      throw new ApiError(0);
    }
    if (!reply.ok) throw new ApiError(reply.status, data?.code, data?.message);
    return data as T;
  }

  /** The end of a path that is answered with the next task. */
  get wish(): string {
    return this.kind && `?kind=${this.kind}`;
  }

  /** A request under this project's path. */
  project<T>(method: string, path: string, body?: unknown): Promise<T> {
    return this.call(method, `projects/${this.config.project}/${path}`, body);
  }
}
