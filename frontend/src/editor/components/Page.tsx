/** Around the task: progress, whether work is saved, and why there is no task when there is none. */
import { useLayoutEffect, useState } from "preact/hooks";
import { t } from "../../i18n";
import { onKey } from "../input/keys";
import { DENSITIES, storeDensity } from "../state/density";
import type { EditorState } from "../state/editorState";
import { Action } from "./Action";
import { titleOf } from "./captions";
import { Dialogs } from "./Dialogs";
import { Editor } from "./Editor";
import { KindChoice } from "./KindChoice";

function Trouble({ editor }: { editor: EditorState }) {
  const error = editor.saver?.error ?? editor.error;
  if (!error) return null;
  const waiting = editor.saver?.waiting;
  let words = error.message;
  if (error.retryable && editor.saver?.kept === false)
    words = t("Your work is not saved, and this browser cannot keep it. Leave this page open until it is.");
  else if (error.signedOut)
    words = t("You are signed out. Your work is kept in this browser, and is saved once you sign in.");
  else if (error.retryable && !editor.saver?.error) words = t("The server cannot be reached.");
  else if (error.retryable)
    words = t(
      "The server cannot be reached. Your work is kept in this browser, and is sent as soon as it can be.",
    );
  return (
    <p class="notice error" role="alert">
      {words}{" "}
      {error.signedOut && (
        <a href={editor.config.login} target="_blank" rel="noopener">
          {t("Sign in in a new tab")}
        </a>
      )}
      {waiting && (
        <span class="tools">
          {t(
            waiting === "submit"
              ? "Your submit waits, and takes along what you mark meanwhile."
              : "Your question waits, and takes along what you mark meanwhile.",
          )}
          <Action editor={editor} does={() => editor.saver?.stay()}>
            {t("Take it back")}
          </Action>
        </span>
      )}
      {editor.rival && (
        <span class="tools">
          <Action editor={editor} does={() => editor.reconcile(true)}>
            {t("Keep both")}
          </Action>
          <Action editor={editor} does={() => editor.reconcile(false)}>
            {t("Take the other tab's")}
          </Action>
        </span>
      )}
    </p>
  );
}

const SAVING = {
  failed: "Not saved",
  saving: "Saving…",
  unsent: "Changed, not submitted",
  saved: "Saved",
} as const;

function DensityChoice({ editor }: { editor: EditorState }) {
  function choose(select: HTMLSelectElement) {
    editor.density = select.value;
    storeDensity(select.value);
    select.blur(); // or it would take the editor's keys
    editor.redraw();
  }
  return (
    <select
      aria-label={t("Text size")}
      value={editor.density}
      onChange={(event) => choose(event.currentTarget)}
    >
      <option value="">{t("Size by length")}</option>
      {Object.entries(DENSITIES).map(([name, { title }]) => (
        <option key={name} value={name}>
          {t(title)}
        </option>
      ))}
    </select>
  );
}

function Status({ editor }: { editor: EditorState }) {
  const { progress, saving, config } = editor;
  const open = (kind: "work" | "guideline" | "help") => () => {
    editor.dialog = { kind };
  };
  return (
    <div class="status">
      <h1 class="unseen">{t(titleOf(editor.state?.task))}</h1>
      {progress && (
        <>
          <progress
            aria-label={t("Your progress")}
            value={progress.done}
            max={progress.done + progress.left || 1}
          />
          <span>{t("{done} done, {left} left", { done: progress.done, left: progress.left })}</span>
          <KindChoice editor={editor} kinds={progress.kinds} />
          {progress.parked > 0 && (
            <a href={config.questions}>
              {t(config.solo ? "Set aside: {count}" : "Waiting for you: {count}", { count: progress.parked })}
            </a>
          )}
        </>
      )}
      <span class={`saving-state ${saving}`} data-state={saving}>
        {t(SAVING[saving])}
      </span>
      <DensityChoice editor={editor} />
      <Action editor={editor} does={open("work")} class="quiet">
        {t("My work")}
        {!!progress?.unsent && (
          <span class="badge returned">{t("{count} not submitted", { count: progress.unsent })}</span>
        )}
        {!!progress?.corrected && (
          <span class="badge returned">{t("{count} corrected", { count: progress.corrected })}</span>
        )}
      </Action>
      <Action editor={editor} does={open("guideline")} shortcut="G" class="quiet">
        {t("Guideline")}
      </Action>
      <Action editor={editor} does={open("help")} shortcut="?" class="quiet">
        {t("Keys")}
      </Action>
    </div>
  );
}

/** What became of one's questions whose task does not come back. */
function Replies({ editor }: { editor: EditorState }) {
  const replies = editor.progress?.replies ?? [];
  if (!replies.length) return null;
  return (
    <div class="notice success replies" role="status">
      {replies.map(({ id, text, answer, outcome }) => (
        <p key={id}>
          {t(
            outcome === "labelled"
              ? "You asked “{text}”. A lead has taken that document over."
              : "You asked “{text}”. A lead has excluded that document.",
            { text },
          )}{" "}
          {answer && <strong>{t("The lead's answer: {answer}", { answer })}</strong>}
        </p>
      ))}
      <Action editor={editor} does={() => editor.acknowledgeReplies()}>
        {t("Got it")}
      </Action>
    </div>
  );
}

export function Page({ editor }: { editor: EditorState }) {
  const [, setFrame] = useState(0);
  useLayoutEffect(() => {
    editor.redraw = () => setFrame((frame) => frame + 1);
    addEventListener("keydown", (event) => onKey(editor, event));
    addEventListener("online", () => {
      if (editor.state) editor.error = null;
      void editor.saver?.flush();
      editor.redraw();
    });
    document.addEventListener("visibilitychange", () => editor.saver?.flush());
    addEventListener("beforeunload", (event) => {
      if (editor.state?.unsent || (editor.saver?.unsaved && !editor.saver.kept)) event.preventDefault();
    });
  }, []);
  const { state, progress } = editor;
  const wayOn = editor.config.waysOn[progress?.empty?.code ?? ""];
  const unread = editor.guideline?.changes_html === editor.guideline?.html;
  return (
    <>
      <Status editor={editor} />
      <div class="troubles">
        <Trouble editor={editor} />
        {editor.problem && !editor.rival && (
          <p class="notice warning" role="alert">
            {editor.problem}
          </p>
        )}
      </div>
      {editor.guideline?.changes_html && (
        <p class="notice warning">
          {t(unread ? "This project has a guideline." : "The guideline has changed.")}{" "}
          <Action editor={editor} does={() => (editor.dialog = { kind: "guideline" })} class="link">
            {t(unread ? "Read it first" : "See what is new")}
          </Action>
        </p>
      )}
      <Replies editor={editor} />
      {state && <Editor key={editor.opened} editor={editor} state={state} />}
      {!state && (editor.opened > 0 || editor.problem) && (
        <div class="empty">
          <p>
            {progress?.empty?.message} {wayOn && <a href={wayOn.url}>{wayOn.title}</a>}
          </p>
          <Action editor={editor} does={() => editor.next()}>
            {t("Look again")}
          </Action>
        </div>
      )}
      <Dialogs editor={editor} />
    </>
  );
}
