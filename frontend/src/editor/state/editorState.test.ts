/** Whole pages against a small model of the server's drafts, with one storage between them. */
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ApiError } from "../../api/client";
import type { Config, Label, Work } from "../../api/types";
import { EditorState, GLANCE_MS } from "./editorState";

vi.mock("../../i18n", () => ({ t: (message: string) => message }));

type Sent = Work & { version: number; writer: string; text: string };

class Server {
  tasks = [1, 2].map((id) => ({
    id,
    version: 0,
    writer: "",
    draft: null as Work | null,
    answer: null as Work | null,
  }));
  questions: string[] = [];

  private show(id = this.tasks.find(({ answer }) => !answer)?.id) {
    const task = this.tasks.find((each) => each.id === id);
    const blank = { purpose: "label", document: { text: "字".repeat(200) }, entities: [], relations: [] };
    return task ? { ...blank, ...task, ...task.answer, done: !!task.answer } : null;
  }

  reply(path: string, sent: Sent): unknown {
    const [, id, verb] = path.split("/");
    const task = this.tasks[Number(id) - 1] as Server["tasks"][number];
    if (verb === "next") return this.show();
    if (verb === "work") return { results: [{ id: 1 }] };
    if (path.startsWith("projects")) return {};
    if (!verb) return this.show(task.id);
    if (verb === "question") {
      this.questions.push(sent.text);
      return { next: this.show(2) };
    }
    if (sent.version !== task.version && sent.writer !== task.writer)
      throw new ApiError(409, "draft_conflict");
    const work = { entities: sent.entities, relations: sent.relations };
    Object.assign(task, { version: task.version + 1, writer: sent.writer });
    Object.assign(task, verb === "draft" ? { draft: work } : { draft: null, answer: work });
    return { version: task.version, next: this.show() };
  }

  /** Where the entities of a task's latest work start. */
  starts(id = 1): number[] {
    const { draft, answer } = this.tasks[id - 1] as Server["tasks"][number];
    return ((draft ?? answer)?.entities ?? []).map(({ start }) => start).sort((a, b) => a - b);
  }
}

let server: Server;
let network: "up" | "down" | "loses replies";
let delay: () => number;

class Tab {
  closed = false;
  readonly editor = new EditorState({
    user: 1,
    project: 1,
    labels: [{ name: "ORG", kind: "entity", key: "1", attributes: [] as unknown } as Label],
    band: [0.4, 0.7],
  } as Config);

  constructor() {
    // A closed tab hears nothing more, but a request that has left it still arrives.
    const travel = () => new Promise((go) => setTimeout(go, delay()));
    const never = new Promise<never>(() => {});
    this.editor.client.call = async <T>(_method: string, path: string, body?: unknown) => {
      if (this.closed) return never;
      const sent = structuredClone(body) as Sent;
      try {
        await travel();
        if (network === "down") throw new ApiError(0);
        const reply = structuredClone(server.reply(path, sent));
        if (network === "loses replies") throw new ApiError(0);
        return reply as T;
      } finally {
        await travel();
        if (this.closed) await never;
      }
    };
    void this.editor.next();
  }

  /** Whether the page took the mark. */
  mark(start: number): boolean {
    this.editor.state?.add({ start, end: start + 1 }, "ORG");
    return this.place(start) >= 0;
  }

  place(start: number): number {
    return this.editor.state?.work.entities.findIndex((entity) => entity.start === start) ?? -1;
  }
}

const wait = (ms = 5000) => vi.advanceTimersByTimeAsync(ms);

async function opened() {
  const tab = new Tab();
  await wait();
  return tab;
}

beforeEach(() => {
  vi.useFakeTimers();
  [server, network, delay] = [new Server(), "up", () => 10];
  const items: Record<string, string> = Object.create({
    getItem: (key: string) => items[key] ?? null,
    setItem: (key: string, value: string) => Object.assign(items, { [key]: value }),
    removeItem: (key: string) => delete items[key],
  });
  vi.stubGlobal("localStorage", items);
  vi.stubGlobal("requestAnimationFrame", () => {});
});
afterEach(() => void vi.useRealTimers());

test.each(Array.from({ length: 200 }, (_each, seed) => seed + 1))(
  "two tabs lose no mark: seed %i",
  async (seed) => {
    let state = seed * 7919;
    const below = (limit: number) => {
      state = (state * 48271) % 2147483647;
      return state % limit;
    };
    const tabs = [await opened(), await opened()];
    delay = () => below(400);
    const [made, removed] = [[], []] as [number[], number[]];
    for (let step = 0; step < 60; step++) {
      const at = below(2);
      const tab = tabs[at] as Tab;
      const { editor } = tab;
      const [action, victim] = [below(12), made[below(made.length || 1)] ?? -1];
      const onFirst = editor.state?.task.id === 1;
      if (action < 4 && onFirst && tab.mark(step)) made.push(step);
      if (action === 4 && onFirst && tab.place(victim) >= 0) {
        editor.state?.remove({ kind: "entity", index: tab.place(victim) });
        if (tab.place(victim) < 0) removed.push(victim);
      }
      if (action === 5 || action === 6)
        network = (["up", "down", "loses replies"] as const)[below(3)] ?? "up";
      if (action === 7) [tab.closed, tabs[at]] = [true, new Tab()];
      if (action === 8) editor.reconcile(true);
      if (action === 9 && !below(3)) onFirst ? editor.submit() : editor.reopen(1);
      await wait(below(700));
    }
    for (const tab of tabs) tab.closed = true;
    await wait();
    [network, delay] = ["up", () => 10];
    await opened();
    expect(server.starts().filter((start) => !removed.includes(start))).toEqual(
      made.filter((start) => !removed.includes(start)),
    );
    expect(Object.keys(localStorage)).toEqual([]);
  },
);

test("what two closed tabs did offline is joined, removals too, and a submit waits for a look", async () => {
  server.reply("tasks/1/draft/", {
    entities: [{ start: 9, end: 10, label: "ORG" }],
    relations: [],
    version: 0,
  } as unknown as Sent);
  const [one, other] = [await opened(), await opened()];
  network = "down";
  for (const start of [0, 1, 2]) one.mark(start);
  one.editor.state?.remove({ kind: "entity", index: 0 });
  other.mark(3);
  other.editor.submit();
  await wait();
  [one.closed, other.closed, network] = [true, true, "up"];
  const { editor } = await opened();
  expect([server.starts(), server.tasks[0]?.answer]).toEqual([[0, 1, 2, 3], null]);
  expect(editor.problem).toMatch("two tabs");
});

test.each([0, 1])("what 0.1.0 left in the browser is sent, over %i newer saves", async (saves) => {
  const work = (start: number) => ({
    entities: [{ start, end: start + 1, label: "ORG" }],
    relations: [],
    version: 0,
  });
  if (saves) server.reply("tasks/1/draft/", work(9) as unknown as Sent);
  localStorage.setItem(
    "quandian:1:1:1",
    JSON.stringify({ body: { ...work(4), writer: "old" }, submit: false }),
  );
  await opened();
  expect([server.starts(), Object.keys(localStorage)]).toEqual([saves ? [4, 9] : [4], []]);
});

test("a second Enter does not submit the next document unseen", async () => {
  const { editor } = await opened();
  editor.submit();
  await wait(150);
  editor.submit();
  await wait(GLANCE_MS);
  expect([editor.state?.task.id, server.tasks[1]?.answer]).toEqual([2, null]);
  editor.submit();
  await wait();
  expect(server.tasks[1]?.answer).not.toBeNull();
});

test.each([
  ["submit", false],
  ["submit", true],
  ["question", false],
  ["question", true],
])("an offline %s outlasts the next mark (tab closed: %s)", async (verb, closed) => {
  const tab = await opened();
  [network, tab.editor.question] = ["down", "是机构吗"];
  if (verb === "submit") tab.editor.submit();
  else tab.editor.ask(null);
  await wait(100);
  tab.mark(5);
  [tab.closed, network] = [closed, "up"];
  await (closed ? opened() : wait());
  expect(server.starts()).toEqual([5]);
  expect([!!server.tasks[0]?.answer, server.questions]).toEqual(
    verb === "submit" ? [true, []] : [false, ["是机构吗"]],
  );
});

test("a submit that waits can be taken back", async () => {
  const { editor } = await opened();
  network = "down";
  editor.submit();
  await wait(100);
  editor.saver?.stay();
  network = "up";
  await wait();
  expect([server.tasks[0]?.answer, editor.saving]).toEqual([null, "saved"]);
});

test("keeping both after the other tab has submitted is a change that is not submitted", async () => {
  const [one, other] = [await opened(), await opened()];
  one.mark(0);
  one.editor.submit();
  await wait();
  other.mark(1);
  await wait();
  other.editor.reconcile(true);
  await wait();
  expect([other.editor.saving, server.starts()]).toEqual(["unsent", [0, 1]]);
  other.editor.resume();
  expect(other.editor.dialog?.kind).toBe("unsent");
});

test("“cannot be reached” goes once something is saved", async () => {
  const tab = await opened();
  network = "down";
  void tab.editor.back();
  await wait();
  expect(tab.editor.error?.status).toBe(0);
  network = "up";
  tab.mark(0);
  await wait();
  expect([tab.editor.error, tab.editor.problem]).toEqual([null, ""]);
});
