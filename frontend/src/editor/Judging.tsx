/** The panels of those who judge others' work: a spot check's corrections, and the disputes of an adjudication. */
import type { Entity, Note } from "../api/types";
import { t } from "../i18n";
import { Action } from "./Action";
import { type Correction, corrections, samePlace } from "./difference";
import type { Option } from "./disputes";
import type { Props } from "./Editor";

function describe({ desk, sheet }: Props, entity: Entity): string {
  return [sheet.wording(entity), "·", entity.label, ...desk.labels.unusual(entity)].join(" ");
}

function CorrectionNote({
  correction: { place, before, after, link },
  ...props
}: Props & { correction: Correction }) {
  const { desk, sheet } = props;
  const notes = sheet.work.notes ?? [];
  const note = notes.find((other) => samePlace(other, place));
  function write(changes: Partial<Note>) {
    sheet.remark({ notes: [...notes.filter((other) => other !== note), { ...place, ...note, ...changes }] });
    desk.redraw();
  }
  const Linked = link?.change === "added" ? "ins" : "del";
  return (
    <fieldset class="correction">
      <legend>
        {before && <del>{describe(props, before)}</del>} {after && <ins>{describe(props, after)}</ins>}
        {link && (
          <Linked>{`${sheet.wording(link.head)} → ${sheet.wording(link.tail)} · ${link.label}`}</Linked>
        )}
      </legend>
      <select
        aria-label={t("Reason")}
        value={note?.reason ?? ""}
        onChange={(e) => write({ reason: e.currentTarget.value || undefined })}
      >
        <option value="">{t("Reason")}</option>
        {sheet.task.reasons?.map(({ code, title }) => (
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
  const found = corrections(props.sheet.origin, props.sheet.work);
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
  const { desk, sheet } = props;
  const other = sheet.task.second_opinion ?? sheet.work;
  const found = corrections(sheet.work, {
    ...other,
    entities: other.entities.map((e) => desk.labels.completed(e)),
  });
  return (
    <section>
      <h2>{t("A second opinion differs in: {count}", { count: found.length })}</h2>
      {found.map(({ before, after, link }, at) => (
        <p key={at}>
          {before && <del>{describe(props, before)}</del>} {after && <ins>{describe(props, after)}</ins>}
          {link &&
            `${link.change === "added" ? "+" : "−"} ${sheet.wording(link.head)} → ${sheet.wording(link.tail)} · ${link.label}`}
        </p>
      ))}
      {found.length > 0 && (
        <p class="hint">{t("What still differs when you submit goes to adjudication.")}</p>
      )}
    </section>
  );
}

export function Disputes(props: Props) {
  const { desk, sheet } = props;
  const { hard_case: hardCase } = sheet.work;
  const title = ({ entities, relation }: Option) =>
    relation
      ? `${entities.map((end) => sheet.wording(end)).join(" → ")} · ${relation}`
      : entities.map((entity) => describe(props, entity)).join(", ") || t("Nothing");
  function makeHardCase(note: string | null) {
    sheet.remark({ hard_case: note === null ? undefined : { note } });
    desk.redraw();
  }
  return (
    <section>
      <h2>
        {t("Disputes: {done} of {total} settled", {
          done: Object.keys(sheet.taken).length,
          total: sheet.disputes.length,
        })}
      </h2>
      {sheet.disputes.map(({ options }, at) => (
        <div key={at} class={at === sheet.dispute ? "dispute current" : "dispute"}>
          {options.map((option, number) => (
            <Action
              key={number}
              desk={desk}
              does={() => sheet.take(at, number)}
              shortcut={at === sheet.dispute ? String(number + 1) : ""}
              aria-pressed={sheet.taken[at] === number}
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
      {sheet.task.may_be_hard_case && (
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
