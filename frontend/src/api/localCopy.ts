/** Work that the server has not confirmed yet stays in the browser, so it survives a closed tab. */
import { changedMarks, merged } from "./merge";
import type { Config, Task, Work } from "./types";

export interface Question {
  text: string;
  start?: number;
  end?: number;
}

export interface Kept {
  body: Work & { version: number; writer: string };
  submit: boolean;
  question?: Question;
  /** The keys of the marks that were changed since `version`. Copies from 0.1.0 have none. */
  touched?: string[];
}

/** A copy as it was found in the storage. */
export interface Found extends Kept {
  task: number;
  /** Removes it, unless its tab has written a newer one since. */
  forget(): void;
}

const prefix = ({ user, project }: Config) => `quandian:${user}:${project}:`;

/** Each opening of a task has a key of its own, so no tab writes over another. In 0.1.0 it ended at the task. */
const keyOf = (config: Config, task: number, writer: string) => `${prefix(config)}${task}:${writer}`;

/** False if the browser would not store it. */
export function keep(config: Config, task: number, copy: Kept): boolean {
  try {
    localStorage.setItem(keyOf(config, task, copy.body.writer), JSON.stringify(copy));
    return true;
  } catch {
    return false;
  }
}

export function forget(config: Config, task: number, writer: string) {
  try {
    localStorage.removeItem(keyOf(config, task, writer));
  } catch {
    // A browser that refuses its storage holds no copy.
  }
}

/** Every tab's copies, those with a submit last. */
export function keptCopies(config: Config): Found[] {
  let keys: string[];
  try {
    keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix(config)));
  } catch {
    return [];
  }
  const read = (key: string): Found[] => {
    const text = localStorage.getItem(key);
    const forget = () => localStorage.getItem(key) === text && localStorage.removeItem(key);
    try {
      const copy = JSON.parse(text ?? "");
      return copy.body
        ? [{ ...copy, task: Number.parseInt(key.slice(prefix(config).length), 10), forget }]
        : [];
    } catch {
      return [];
    }
  };
  return keys.flatMap(read).sort((one, other) => Number(one.submit) - Number(other.submit));
}

/** A task's work as the server has it. */
export const savedWork = (task: Task): Work => task.draft ?? answerOf(task);

export function answerOf(task: Task): Work {
  const { entities, relations, categories, category_confidence, suggested_categories } = task;
  return {
    entities,
    relations,
    ...(categories && { categories, category_confidence, suggested_categories }),
  };
}

/** The work with a copy's changes laid over it. One that does not name its changes removes nothing. */
export function withCopy(work: Work, { body, touched }: Kept): Work {
  return merged(work, body, touched ?? changedMarks({ entities: [], relations: [] }, body));
}
