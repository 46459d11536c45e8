/** One task: its labels, its text, the panel beside it, and the ways out of it. */
import type { Task } from "../../api/types";
import { type Message, t } from "../../i18n";
import { applyLabel, judge, openPalette, openQuestion, submit } from "../input/commands";
import type { EditorState } from "../state/editorState";
import type { TaskState } from "../state/taskState";
import { Action } from "./Action";
import { Categories } from "./Categories";
import { PURPOSES, REASONS, titleOf, WITHOUT_SUGGESTIONS } from "./captions";
import { Inspector } from "./Inspector";
import { Outline, Strip } from "./Outline";
import { Passage } from "./Passage";
import { Corrections, Disputes, SecondOpinion } from "./ReviewPanels";

export interface Props {
  editor: EditorState;
  state: TaskState;
}

const FEW_LABELS = 12;

/** It never changes while one works, so the labels keep their places and so does the text. */
function LabelBar({ editor, state }: Props) {
  const all = editor.labels.entities.filter(({ name }) => state.task.editable_labels?.includes(name) ?? true);
  const shown = all.filter(({ key }) => key);
  const many = all.length + editor.labels.categories.length > FEW_LABELS;
  return (
    <div class={many ? "labels many" : "labels"} role="toolbar" aria-label={t("Labels")}>
      {many && (
        <Action editor={editor} does={() => openPalette(editor, state)} shortcut="/" class="quiet">
          {t("Find a label")}
        </Action>
      )}
      {shown.map(({ name, key, color, description }) => (
        <Action
          key={name}
          editor={editor}
          does={() => applyLabel(editor, state, name, { clicked: true })}
          shortcut={key}
          title={description}
          class={key.startsWith(editor.firstKey) ? undefined : "faint"}
          aria-pressed={editor.pen === name}
          style={{ "--label": color }}
        >
          {name}
        </Action>
      ))}
      <Categories editor={editor} state={state} />
    </div>
  );
}

/** Why a document that a lead has opened can only be read. */
function whyLocked({ status, withheld }: Task): Message {
  if (withheld) return "Its answer is hidden, as you may yet be asked for a blind opinion on it.";
  if (status === "submitted") return "This work is not accepted yet, so it can only be read.";
  if (status === "queued") return "This document waits in the queue for someone else.";
  return status === "excluded" ? "This document was excluded." : "This work can no longer be changed.";
}

function instruction({ editor, state }: Props): string {
  const { task } = state;
  if (state.slot)
    return t("{relation}: click an entity, or select the text for a new one.", { relation: state.slot.name });
  if (state.linking !== null) return t("Pick the relation's other end: click it, or Tab and Enter.");
  if (editor.firstKey) return t("{key}, and now the label's digit.", { key: editor.firstKey.toUpperCase() });
  if (editor.feedback || task.correction)
    return t("+ is what you missed, and − is what should not be there.");
  if (task.locked) return t(whyLocked(task));
  if (state.unsent) return t("Your changes count only once you submit them.");
  if (task.done) return t("You submitted this earlier. A change counts once you submit again.");
  if (editor.pen) return t("Whatever you select becomes {label}. Esc stops that.", { label: editor.pen });
  if (!editor.labels.entities.length && task.purpose === "label")
    return t(
      editor.labels.oneChoice
        ? "Press a category's key. That submits it too."
        : "Choose the categories, then submit.",
    );
  return t((PURPOSES[task.purpose] ?? PURPOSES.label)[1]);
}

function Notices({ editor, state }: Props) {
  const { feedback } = editor;
  return (
    <>
      {editor.news && !state.canUndo && (
        <p class="notice success" role="status">
          {editor.news}
        </p>
      )}
      {feedback && (
        <p class={`notice ${feedback.right ? "success" : "warning"}`} role="status">
          <strong>{t(feedback.right ? "Right." : "Not quite.")}</strong> {feedback.note}{" "}
          {feedback.passed !== null &&
            t(feedback.passed ? "You have qualified." : "You have not qualified yet.")}
        </p>
      )}
      {state.task.questions?.map((question) => (
        <p key={question.text} class="notice success">
          {question.end > 0 && <mark>{state.wording(question)}</mark>} {question.text}
          {question.answer && (
            <strong class="answer">{t("The lead's answer: {answer}", { answer: question.answer })}</strong>
          )}
        </p>
      ))}
    </>
  );
}

function Footer({ editor, state }: Props) {
  const { task } = state;
  const { viewing } = editor;
  return (
    <div class="footer">
      <Action editor={editor} does={() => editor.back()} shortcut="B" class="quiet">
        {t("Previous")}
      </Action>
      <Action editor={editor} does={() => state.undo()} disabled={!state.canUndo} class="quiet">
        {t("Undo")}
      </Action>
      <Action editor={editor} does={() => state.redo()} disabled={!state.canRedo} class="quiet">
        {t("Redo")}
      </Action>
      <p class={state.message ? "message" : "hint"} role="status">
        {state.message || instruction({ editor, state })}
      </p>
      {editor.mayPutOff && !editor.config.solo && (
        <Action editor={editor} does={() => openQuestion(editor, state)} shortcut="Q" class="quiet">
          {t("Ask")}
        </Action>
      )}
      {editor.mayPutOff && (
        <Action editor={editor} does={() => editor.skip()} shortcut="S" once class="quiet">
          {t("Skip")}
        </Action>
      )}
      {task.may_undo && !viewing && (
        <Action editor={editor} does={() => editor.undoCorrection()} once class="quiet">
          {t("Undo the last correction")}
        </Action>
      )}
      {task.at_hand && <a href={editor.config.documents}>{t("All documents")}</a>}
      {task.done && !viewing && (
        <Action editor={editor} does={() => editor.resume()} class="quiet">
          {t("Back to the queue")}
        </Action>
      )}
      {task.purpose === "verify" && !viewing && (
        <>
          <Action editor={editor} does={() => judge(editor, state, false)} shortcut="N" once>
            {t("No")}
          </Action>
          <Action editor={editor} does={() => judge(editor, state, true)} shortcut="Y" once>
            {t("Yes")}
          </Action>
        </>
      )}
      {!(task.at_hand && viewing) && (
        <Action editor={editor} does={() => submit(editor, state)} shortcut="↵" once class="primary">
          {t(viewing ? "Go on" : "Submit")}
        </Action>
      )}
    </div>
  );
}

/** What kind of task it is, why its text was picked, and the metadata that the lead chose to show. */
function About({ editor, state: { task } }: Props) {
  const inOrder = editor.config.solo && task.purpose === "label" && !task.reason && !task.at_hand;
  const reason = inOrder ? "In file order" : REASONS[task.reason];
  const { qualification: test } = task;
  return (
    <section>
      <h2>
        {t(titleOf(task))} {test && `${test.done + 1} / ${test.total}`}
        {!test && <small class="hint">{t("Document {id}", { id: task.document.id })}</small>}
      </h2>
      {reason && <p class="hint">{t(reason)}</p>}
      {task.without_suggestions && <p class="hint">{t(WITHOUT_SUGGESTIONS[task.without_suggestions])}</p>}
      {Object.entries(task.document.meta).map(([name, value]) => (
        <dl key={name}>
          <dt>{name}</dt>
          <dd>{typeof value === "string" ? value : JSON.stringify(value)}</dd>
        </dl>
      ))}
    </section>
  );
}

export function Editor(props: Props) {
  const { task } = props.state;
  return (
    <div class={props.state.long ? "editor long" : "editor"} data-task={task.id} data-purpose={task.purpose}>
      <LabelBar {...props} />
      <div class="sheet">
        <Notices {...props} />
        <Passage {...props} />
      </div>
      <aside aria-label={t("About this task")}>
        <div class="panels">
          <About {...props} />
          {task.purpose === "check" && <Corrections {...props} />}
          {(props.state.disputes.length > 0 || task.may_be_hard_case) && <Disputes {...props} />}
          {task.second_opinion && <SecondOpinion {...props} />}
          <Inspector {...props} />
        </div>
        {props.state.long && <Outline {...props} />}
      </aside>
      {props.state.long && <Strip {...props} />}
      <Footer {...props} />
    </div>
  );
}
