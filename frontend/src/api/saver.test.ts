import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ApiError, type Client } from "./client";
import { RETRY_MS, Saver } from "./saver";

vi.mock("./localCopy", () => ({ keep: () => true, forget() {} }));

const work = (end: number) => ({ entities: [{ start: 0, end, label: "ORG" }], relations: [] });

function open() {
  const call = vi.fn().mockResolvedValue({ version: 1, next: null });
  const changed = vi.fn();
  return {
    call,
    changed,
    saver: new Saver({ call, wish: "" } as unknown as Client, 7, 0, work(1), () => [], changed),
  };
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("quick edits make one draft, of the last", async () => {
  const { call, saver } = open();
  saver.save(work(2));
  saver.save(work(3));
  await vi.runAllTimersAsync();
  expect(call.mock.calls).toMatchObject([["PUT", "tasks/7/draft/", work(3)]]);
  expect(saver.unsaved).toBe(false);
});

test("a submit is sent again until it gets through, and ends once", async () => {
  const { call, saver } = open();
  const done = vi.fn();
  call.mockRejectedValueOnce(new ApiError(0));
  saver.leave({ verb: "submit", done });
  await vi.advanceTimersByTimeAsync(RETRY_MS);
  expect(call).toHaveBeenCalledTimes(2);
  expect(done).toHaveBeenCalledTimes(1);
});

test("a refusal is reported and not tried again", async () => {
  const { call, changed, saver } = open();
  const refusal = new ApiError(409, "task_taken");
  call.mockRejectedValue(refusal);
  saver.leave({ verb: "submit", done() {} });
  await vi.runAllTimersAsync();
  expect(call).toHaveBeenCalledTimes(1);
  expect(changed).toHaveBeenCalledWith(refusal, expect.objectContaining({ verb: "submit" }));
});

test("a skip waits for the draft", async () => {
  const { call, saver } = open();
  saver.save(work(2));
  saver.leave({ verb: "skip", done() {} });
  await vi.runAllTimersAsync();
  expect(call.mock.calls.map(([, path]) => path)).toEqual(["tasks/7/draft/", "tasks/7/skip/"]);
});
