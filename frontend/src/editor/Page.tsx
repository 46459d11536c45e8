/** Around the task: progress, whether work is saved, and why there is no task when there is none. */
import { useLayoutEffect, useState } from "preact/hooks";
import { t } from "../i18n";
import { Action } from "./Action";
import { Dialogs } from "./Dialogs";
import type { Desk } from "./desk";
import { Editor } from "./Editor";
import { onKey } from "./keys";

function Trouble({ desk }: { desk: Desk }) {
  const error = desk.saver?.error ?? desk.error;
  if (!error) return null;
  let words = error.message;
  if (error.passing && desk.saver?.kept === false)
    words = t("Your work is not saved, and this browser cannot keep it. Leave this page open until it is.");
  else if (error.signedOut)
    words = t("You are signed out. Your work is kept in this browser, and is saved once you sign in.");
  else if (error.passing)
    words = t(
      "The server cannot be reached. Your work is kept in this browser, and is sent as soon as it can be.",
    );
  return (
    <p class="notice error" role="alert">
      {words}{" "}
      {error.signedOut && (
        <a href={desk.config.login} target="_blank" rel="noopener">
          {t("Sign in in a new tab")}
        </a>
      )}
      {desk.rival && (
        <span class="tools">
          <Action desk={desk} does={() => desk.reconcile(true)}>
            {t("Keep both")}
          </Action>
          <Action desk={desk} does={() => desk.reconcile(false)}>
            {t("Take the other tab's")}
          </Action>
        </span>
      )}
    </p>
  );
}

function Status({ desk }: { desk: Desk }) {
  const { progress, saver, config } = desk;
  const state = (saver?.error && "failed") || (saver?.unsaved && "saving") || "saved";
  const open = (kind: "work" | "guideline" | "help") => () => {
    desk.dialog = { kind };
  };
  return (
    <div class="status">
      <h1 class="unseen">{t("Labelling")}</h1>
      {progress && (
        <>
          <progress
            aria-label={t("Your progress")}
            value={progress.done}
            max={progress.done + progress.left || 1}
          />
          <span>{t("{done} done, {left} left", { done: progress.done, left: progress.left })}</span>
          {progress.parked > 0 && (
            <a href={config.questions}>
              {t(config.solo ? "Set aside: {count}" : "Waiting for you: {count}", { count: progress.parked })}
            </a>
          )}
        </>
      )}
      <span class={`saving-state ${state}`} data-state={state}>
        {t(({ failed: "Not saved", saving: "Saving…", saved: "Saved" } as const)[state])}
      </span>
      <Action desk={desk} does={open("work")} class="quiet">
        {t("My work")}
        {!!progress?.corrected && (
          <span class="badge returned">{t("{count} corrected", { count: progress.corrected })}</span>
        )}
      </Action>
      <Action desk={desk} does={open("guideline")} shortcut="G" class="quiet">
        {t("Guideline")}
      </Action>
      <Action desk={desk} does={open("help")} shortcut="?" class="quiet">
        {t("Keys")}
      </Action>
    </div>
  );
}

export function Page({ desk }: { desk: Desk }) {
  const [, setFrame] = useState(0);
  useLayoutEffect(() => {
    desk.redraw = () => setFrame((frame) => frame + 1);
    addEventListener("keydown", (event) => onKey(desk, event));
    addEventListener("online", () => desk.saver?.flush());
    document.addEventListener("visibilitychange", () => desk.saver?.flush());
    addEventListener(
      "beforeunload",
      (event) => desk.saver?.unsaved && !desk.saver.kept && event.preventDefault(),
    );
  }, []);
  const { sheet, progress } = desk;
  const wayOn = desk.config.waysOn[progress?.empty?.code ?? ""];
  const unread = desk.guideline?.changes_html === desk.guideline?.html;
  return (
    <>
      <Status desk={desk} />
      <div class="troubles">
        <Trouble desk={desk} />
        {desk.problem && (
          <p class="notice warning" role="alert">
            {desk.problem}
          </p>
        )}
      </div>
      {desk.guideline?.changes_html && (
        <p class="notice warning">
          {t(unread ? "This project has a guideline." : "The guideline has changed.")}{" "}
          <Action desk={desk} does={() => (desk.dialog = { kind: "guideline" })} class="link">
            {t(unread ? "Read it first" : "See what is new")}
          </Action>
        </p>
      )}
      {sheet && <Editor key={desk.opened} desk={desk} sheet={sheet} />}
      {!sheet && desk.opened > 0 && (
        <div class="empty">
          <p>
            {progress?.empty?.message} {wayOn && <a href={wayOn.url}>{wayOn.title}</a>}
          </p>
          <Action desk={desk} does={() => desk.next()}>
            {t("Look again")}
          </Action>
        </div>
      )}
      <Dialogs desk={desk} />
    </>
  );
}
