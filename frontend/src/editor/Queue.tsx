/** Fetches tasks and submits answers. */
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { ApiError, Client } from "../api/client";
import type { Config, Task } from "../api/types";
import { t } from "../i18n";
import { Editor } from "./Editor";

function explain(error: unknown): string {
  if (error instanceof ApiError && error.status === 401) {
    return t("Not saved: you are signed out. Sign in again in another tab.");
  }
  return (
    (error instanceof ApiError && error.message) || t("Not saved: the server cannot be reached. Try again.")
  );
}

export function Queue({ config }: { config: Config }) {
  const client = useMemo(() => new Client(config), [config]);
  const [task, setTask] = useState<Task | null>(null);
  const [emptiness, setEmptiness] = useState("");
  const [problem, setProblem] = useState("");
  const busy = useRef(false);

  async function move(request: () => Promise<Task | null>) {
    if (busy.current) return;
    busy.current = true;
    try {
      const next = await request();
      setTask(next);
      setProblem("");
      setEmptiness(next ? "" : await client.whyEmpty());
    } catch (error) {
      setProblem(explain(error));
      // The task is no longer ours, and the server has kept the answer as a draft.
      if (error instanceof ApiError && error.status === 409) setTask(null);
    } finally {
      busy.current = false;
    }
  }

  const look = () => move(() => client.next());
  useEffect(() => void look(), []);

  return (
    <>
      {problem && (
        <p class="notice error" role="alert">
          {problem}
        </p>
      )}
      {task && (
        <Editor
          key={task.id}
          task={task}
          config={config}
          onSubmit={(answer) => move(() => client.submit(task, answer))}
        />
      )}
      {!task && (emptiness || problem) && (
        <div class="empty">
          <p>{emptiness}</p>
          <button type="button" onClick={look}>
            {t("Look again")}
          </button>
        </div>
      )}
    </>
  );
}
