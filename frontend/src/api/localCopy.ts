/** Work that the server has not confirmed yet stays in the browser, so it survives a closed tab. */
import type { ApiError, Client } from "./client";
import type { Config, Work } from "./types";

export interface Kept {
  body: Work & { version: number; writer: string };
  submit: boolean;
}

const prefix = ({ user, project }: Config) => `quandian:${user}:${project}:`;

export function kept(config: Config, task: number): Kept | null {
  try {
    return JSON.parse(localStorage.getItem(prefix(config) + task) ?? "null");
  } catch {
    return null;
  }
}

/** False if the browser would not store it. */
export function keep(config: Config, task: number, record: Kept): boolean {
  try {
    localStorage.setItem(prefix(config) + task, JSON.stringify(record));
    return true;
  } catch {
    return false;
  }
}

/** Another tab's unsaved work is left alone. */
export function forget(config: Config, task: number, writer: string) {
  if (kept(config, task)?.body.writer === writer) localStorage.removeItem(prefix(config) + task);
}

function keptTasks(config: Config): number[] {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix(config)));
    return keys.map((key) => Number(key.slice(prefix(config).length)));
  } catch {
    return [];
  }
}

/** Sends what earlier pages left. What needs a person's choice stays, and shows when its task opens. */
export async function recover(client: Client) {
  for (const task of keptTasks(client.config)) {
    const record = kept(client.config, task);
    if (!record) continue;
    try {
      if (record.submit) await client.call("POST", `tasks/${task}/submit/`, record.body);
      else await client.call("PUT", `tasks/${task}/draft/`, record.body);
    } catch (caught) {
      const error = caught as ApiError;
      if (error.retryable) throw error;
      if (error.status === 400 || error.code === "draft_conflict") continue;
    }
    forget(client.config, task, record.body.writer);
  }
}
