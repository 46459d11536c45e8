/** One task: its labels, its text, the panel beside it, and the ways out of it. */
import { t } from "../i18n";
import { Action } from "./Action";
import { PURPOSES, REASONS, WITHOUT_SUGGESTIONS } from "./captions";
import { applyLabel, judge, openPalette, openQuestion, submit } from "./commands";
import type { Desk } from "./desk";
import { Inspector } from "./Inspector";
import { Corrections, Disputes, SecondOpinion } from "./Judging";
import { Passage } from "./Passage";
import type { Sheet } from "./sheet";

export interface Props {
  desk: Desk;
  sheet: Sheet;
}

const LABELS_IN_BAR = 14;

function LabelBar({ desk, sheet }: Props) {
  const all = desk.labels.entities.filter(({ name }) => sheet.task.editable_labels?.includes(name) ?? true);
  const few = all.length <= LABELS_IN_BAR;
  const shown = all.filter(({ key, name }) => few || key || name === desk.pen || desk.recent.includes(name));
  return (
    <div class="labels" role="toolbar" aria-label={t("Labels")}>
      {shown.map(({ name, key, color, description }) => (
        <Action
          key={name}
          desk={desk}
          does={() => applyLabel(desk, sheet, name)}
          shortcut={key}
          title={description}
          aria-pressed={desk.pen === name}
          style={{ "--label": color }}
        >
          {name}
        </Action>
      ))}
      {all.some(({ key }) => !key) && (
        <Action desk={desk} does={() => openPalette(desk, sheet)} shortcut="/" class="quiet">
          {t("Find a label")}
        </Action>
      )}
    </div>
  );
}

function instruction({ desk, sheet }: Props): string {
  const { task } = sheet;
  if (sheet.linking !== null) return t("Pick the relation's other end: click it, or Tab and Enter.");
  if (desk.feedback || task.correction) return t("+ is what you missed, and − is what should not be there.");
  if (task.locked) return t("This work can no longer be changed.");
  if (task.done) return t("You submitted this earlier. A change counts once you submit again.");
  if (desk.pen) return t("Whatever you select becomes {label}. Esc stops that.", { label: desk.pen });
  return t((PURPOSES[task.purpose] ?? PURPOSES.label)[1]);
}

function Notices({ desk, sheet }: Props) {
  const { feedback } = desk;
  return (
    <>
      {feedback && (
        <p class={`notice ${feedback.right ? "success" : "warning"}`} role="status">
          <strong>{t(feedback.right ? "Right." : "Not quite.")}</strong> {feedback.note}{" "}
          {feedback.passed !== null &&
            t(feedback.passed ? "You have qualified." : "You have not qualified yet.")}
        </p>
      )}
      {sheet.task.questions?.map((question) => (
        <p key={question.text} class="notice success">
          {question.end > 0 && <mark>{sheet.wording(question)}</mark>} {question.text}
          {question.answer && (
            <strong class="answer">{t("The lead's answer: {answer}", { answer: question.answer })}</strong>
          )}
        </p>
      ))}
    </>
  );
}

function Footer({ desk, sheet }: Props) {
  const { task } = sheet;
  const { viewing } = desk;
  return (
    <div class="footer">
      <Action desk={desk} does={() => desk.back()} shortcut="B" class="quiet">
        {t("Previous")}
      </Action>
      <Action desk={desk} does={() => sheet.travel(true)} disabled={!sheet.canTravel(true)} class="quiet">
        {t("Undo")}
      </Action>
      <Action desk={desk} does={() => sheet.travel(false)} disabled={!sheet.canTravel(false)} class="quiet">
        {t("Redo")}
      </Action>
      <p class={sheet.message ? "message" : "hint"} role="status">
        {sheet.message || instruction({ desk, sheet })}
      </p>
      {desk.mayPutOff && (
        <>
          <Action desk={desk} does={() => openQuestion(desk, sheet)} shortcut="Q" class="quiet">
            {t("Ask")}
          </Action>
          <Action desk={desk} does={() => desk.skip()} shortcut="S" class="quiet">
            {t("Skip")}
          </Action>
        </>
      )}
      {task.done && !viewing && (
        <Action desk={desk} does={() => desk.resume()} class="quiet">
          {t("Back to the queue")}
        </Action>
      )}
      {task.purpose === "verify" && !viewing && (
        <>
          <Action desk={desk} does={() => judge(desk, sheet, false)} shortcut="N">
            {t("No")}
          </Action>
          <Action desk={desk} does={() => judge(desk, sheet, true)} shortcut="Y">
            {t("Yes")}
          </Action>
        </>
      )}
      <Action desk={desk} does={() => submit(desk, sheet)} shortcut="↵" class="primary">
        {t(viewing ? "Go on" : "Submit")}
      </Action>
    </div>
  );
}

/** What kind of task it is, why its text was picked, and the metadata that the lead chose to show. */
function About({ desk, sheet: { task } }: Props) {
  const inOrder = desk.config.solo && task.purpose === "label" && !task.reason;
  const reason = inOrder ? "In file order" : REASONS[task.reason];
  const { qualification: test } = task;
  return (
    <section>
      <h2>
        {t((PURPOSES[task.purpose] ?? PURPOSES.label)[0])} {test && `${test.done + 1} / ${test.total}`}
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
  const { task } = props.sheet;
  return (
    <div class="editor" data-task={task.id} data-purpose={task.purpose}>
      <LabelBar {...props} />
      <div class="sheet">
        <Notices {...props} />
        <Passage {...props} />
      </div>
      <aside aria-label={t("About this task")}>
        <About {...props} />
        {task.purpose === "check" && <Corrections {...props} />}
        {(props.sheet.disputes.length > 0 || task.may_be_hard_case) && <Disputes {...props} />}
        {task.second_opinion && <SecondOpinion {...props} />}
        <Inspector {...props} />
      </aside>
      <Footer {...props} />
    </div>
  );
}
