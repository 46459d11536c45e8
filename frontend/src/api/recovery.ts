/** Sends the work that other pages have left in the browser. */
import type { ApiError, Client } from "./client";
import { type Found, keptCopies, savedWork, withCopy } from "./localCopy";
import { sameMarks } from "./merge";
import { newWriter } from "./saver";
import type { Task } from "./types";

export interface Recovered {
  /** The tasks in which two tabs' work was joined, so that their author has not seen the whole. */
  joined: number[];
  /** Why a submit or a question did not count. */
  refusals: ApiError[];
}

async function send(client: Client, { task, body, submit, question }: Found) {
  if (submit) return void (await client.call("POST", `tasks/${task}/submit/`, body));
  await client.call("PUT", `tasks/${task}/draft/`, body);
  if (question) await client.call("POST", `tasks/${task}/question/`, question);
}

/** Says whether it had to be joined with other marks. Its submit then waits for a look at them. */
async function sendOrJoin(client: Client, copy: Found): Promise<boolean> {
  // Its tab may still be open. Under that tab's name, this older copy could replace a newer save.
  const body = copy.touched ? { ...copy.body, writer: newWriter() } : copy.body;
  try {
    await send(client, { ...copy, body });
    return false;
  } catch (caught) {
    if ((caught as ApiError).code !== "draft_conflict") throw caught;
  }
  let task: Task;
  try {
    task = await client.call<Task>("GET", `tasks/${copy.task}/`);
  } catch (caught) {
    if ((caught as ApiError).status !== 404) throw caught;
    await send(client, copy); // the lease is over, so it can build only on its own tab's saves
    return false;
  }
  const work = withCopy(savedWork(task), copy);
  const joined = !sameMarks(work, body);
  await send(client, {
    ...copy,
    body: { ...body, ...work, version: task.version },
    submit: copy.submit && !joined,
  });
  return joined && !copy.question;
}

/** A copy that the server cannot take as it is stays, and shows when its task opens. */
export async function recover(client: Client): Promise<Recovered> {
  const found: Recovered = { joined: [], refusals: [] };
  for (const copy of keptCopies(client.config)) {
    try {
      if (await sendOrJoin(client, copy)) found.joined.push(copy.task);
    } catch (caught) {
      const error = caught as ApiError;
      if (error.retryable) throw error;
      if (error.status === 400 || error.code === "draft_conflict") continue;
      if (error.status === 409) found.refusals.push(error);
    }
    copy.forget();
  }
  return found;
}
