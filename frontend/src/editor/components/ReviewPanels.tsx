/** The panels of those who judge others' work: a spot check's corrections, and the disputes of an adjudication. */
import type { Entity, Note } from "../../api/types";
import { t } from "../../i18n";
import { type Correction, corrections, samePlace } from "../state/difference";
import { type Option, optionKey } from "../state/disputes";
import { Action } from "./Action";
import type { Props } from "./Editor";

function describe({ editor, state }: Props, entity: Entity): string {
  return [state.wording(entity), "·", entity.label, ...editor.labels.unusual(entity)].join(" ");
}

/** What a correction takes away, and what it puts there. */
function Changed({
  correction: { before, after, link, category },
  ...props
}: Props & { correction: Correction }) {
  const triple =
    link && `${props.state.wording(link.head)} → ${props.state.wording(link.tail)} · ${link.label}`;
  const old = before ? describe(props, before) : (category?.before ?? (link?.change === "removed" && triple));
  const now = after ? describe(props, after) : (category?.after ?? (link?.change === "added" && triple));
  return (
    <>
      {old && <del>{old}</del>} {now && <ins>{now}</ins>}
    </>
  );
}

function CorrectionNote({ correction, ...props }: Props & { correction: Correction }) {
  const [{ editor, state }, { place }] = [props, correction];
  const notes = state.work.notes ?? [];
  const note = notes.find((other) => samePlace(other, place));
  function write(changes: Partial<Note>) {
    state.remark({ notes: [...notes.filter((other) => other !== note), { ...place, ...note, ...changes }] });
    editor.redraw();
  }
  return (
    <fieldset class="correction">
      <legend>
        <Changed {...props} correction={correction} />
      </legend>
      <select
        aria-label={t("Reason")}
        value={note?.reason ?? ""}
        onChange={(e) => write({ reason: e.currentTarget.value || undefined })}
      >
        <option value="">{t("Reason")}</option>
        {state.task.reasons?.map(({ code, title }) => (
          <option key={code} value={code}>
            {title}
          </option>
        ))}
      </select>
      <input
        aria-label={t("Comment")}
        placeholder={t("Comment")}
        maxLength={500}
        value={note?.comment ?? ""}
        onInput={(event) => write({ comment: event.currentTarget.value })}
      />
      <label>
        <input
          type="checkbox"
          checked={!!note?.guideline_fault}
          onChange={(event) => write({ guideline_fault: event.currentTarget.checked })}
        />{" "}
        {t("The guideline's fault")}
      </label>
    </fieldset>
  );
}

export function Corrections(props: Props) {
  const found = corrections(props.editor.labels, props.state.origin, props.state.work);
  return (
    <section>
      <h2>{t("Corrections: {count}", { count: found.length })}</h2>
      {found.map((correction, at) => (
        <CorrectionNote key={at} {...props} correction={correction} />
      ))}
    </section>
  );
}

/** In rework: where a blind opinion differs from the work as it stands. */
export function SecondOpinion(props: Props) {
  const { editor, state } = props;
  const other = state.task.second_opinion ?? state.work;
  const found = corrections(editor.labels, state.work, {
    ...other,
    entities: other.entities.map((e) => editor.labels.completed(e)),
  });
  return (
    <section>
      <h2>{t("A second opinion differs in: {count}", { count: found.length })}</h2>
      {found.map((correction, at) => (
        <p key={at}>
          <Changed {...props} correction={correction} />
        </p>
      ))}
      {found.length > 0 && (
        <p class="hint">{t("What still differs when you submit goes to adjudication.")}</p>
      )}
    </section>
  );
}

export function Disputes(props: Props) {
  const { editor, state } = props;
  const { hard_case: hardCase } = state.work;
  const title = ({ entities, relation, category }: Option) =>
    relation
      ? `${entities.map((end) => state.wording(end)).join(" → ")} · ${relation}`
      : entities.map((entity) => describe(props, entity)).join(", ") || category || t("Nothing");
  function makeHardCase(note: string | null) {
    state.remark({ hard_case: note === null ? undefined : { note } });
    editor.redraw();
  }
  return (
    <section>
      <h2>
        {t(
          state.task.hints || state.task.purpose === "label"
            ? "Look here first: {done} of {total}"
            : "Disputes: {done} of {total} settled",
          {
            done: Object.keys(state.taken).length,
            total: state.disputes.length,
          },
        )}
      </h2>
      {state.disputes.map(({ options }, at) => (
        <div key={at} class={at === state.dispute ? "dispute current" : "dispute"}>
          {options.map((option, number) => (
            <Action
              key={number}
              editor={editor}
              does={() => state.take(at, number)}
              shortcut={at === state.dispute ? optionKey(option, number) : ""}
              aria-pressed={state.taken[at] === number}
            >
              <span>{title(option)}</span>
              {option.origin && <small>{t(option.origin)}</small>}
              {option.proposed && !option.votes && (
                <small>{t("Proposed, though nobody marked just this")}</small>
              )}
              {!!option.votes && (
                <small>
                  {t(option.proposed ? "×{votes}, proposed" : "×{votes}", { votes: option.votes })}
                </small>
              )}
            </Action>
          ))}
        </div>
      ))}
      {state.task.may_be_hard_case && (
        <div class="correction">
          <label>
            <input type="checkbox" checked={!!hardCase} onChange={() => makeHardCase(hardCase ? null : "")} />{" "}
            {t("Make it a hard case")} <kbd>H</kbd>
          </label>
          {hardCase && (
            <input
              aria-label={t("Why this answer is right")}
              placeholder={t("Why this answer is right")}
              maxLength={500}
              value={hardCase.note}
              onInput={(event) => makeHardCase(event.currentTarget.value)}
            />
          )}
        </div>
      )}
    </section>
  );
}
