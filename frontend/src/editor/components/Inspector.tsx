/** The entity in hand: its attributes, its label's part of the guideline, and how others labelled its wording. */
import { useEffect, useState } from "preact/hooks";
import type { Entity, Label, Precedents } from "../../api/types";
import { t } from "../../i18n";
import { jumpTo, openPalette, startLink } from "../input/commands";
import { selected } from "../input/selection";
import { allows } from "../state/labels";
import { labelMentions, rejectMentions } from "../state/mentions";
import { Action } from "./Action";
import { Attributes } from "./Attributes";
import { origin } from "./captions";
import type { Props } from "./Editor";
import { HardCase } from "./Guide";

const PAUSE_MS = 250;
const LONGEST_WORDING = 100;

function Earlier({ editor, state, wording }: Props & { wording: string }) {
  const [found, setFound] = useState<Precedents | null>(null);
  useEffect(() => {
    const path = `tasks/${state.task.id}/wording/?q=${encodeURIComponent(wording)}`;
    const timer = setTimeout(
      () => editor.client.call<Precedents>("GET", path).then(setFound, () => {}),
      PAUSE_MS,
    );
    return () => clearTimeout(timer);
  }, []);
  if (!found) return null;
  const rows = [...found.labels, { label: t("not labelled"), count: found.unlabelled }].filter(
    ({ count }) => count,
  );
  return (
    <section class="precedents">
      <h2>{t("“{wording}” in accepted work", { wording })}</h2>
      {!rows.length && <p class="hint">{t("It has not come up yet.")}</p>}
      {rows.map(({ label, count }) => (
        <dl key={label}>
          <dt>{label}</dt>
          <dd>{count}</dd>
        </dl>
      ))}
    </section>
  );
}

function Definition({ label: { name, description, examples } }: { label: Label }) {
  if (!description && !examples) return null;
  return (
    <section class="definition">
      <h2>{name}</h2>
      <p>{description}</p>
      {examples && <p class="hint">{examples}</p>}
    </section>
  );
}

/** A slot for each relation that may start at the entity, with what fills it. */
function Slots({ editor, state, entity }: Props & { entity: Entity }) {
  const { index: head, work } = state;
  const slots = editor.labels.relations.filter(({ heads }) => allows(heads, entity));
  return slots.map((slot) => (
    <div key={slot.id} class="slot">
      <Action
        editor={editor}
        does={() => state.openSlot(head, slot)}
        aria-pressed={state.slot === slot && state.linking === head}
      >
        + {slot.name}
      </Action>
      {work.relations.map(
        (relation, index) =>
          relation.head === head &&
          relation.label === slot.name && (
            <Action
              key={index}
              editor={editor}
              does={() => jumpTo(editor, state, { kind: "relation", index })}
              class="link"
            >
              {state.wording(work.entities[relation.tail] as Entity)}
            </Action>
          ),
      )}
    </div>
  ));
}

function EntityTools({ editor, state, entity }: Props & { entity: Entity }) {
  const { index } = state;
  return (
    <section>
      <h2 aria-live="polite">
        {state.wording(entity).slice(0, 40)} <span class="badge">{entity.label}</span>
      </h2>
      {state.suggested(entity) && (
        <p class="hint">{t("Suggested by: {source}", { source: origin(entity) })}</p>
      )}
      <Attributes editor={editor} state={state} entity={entity} />
      <Slots editor={editor} state={state} entity={entity} />
      <div class="tools">
        <Action editor={editor} does={() => labelMentions(state, editor)} shortcut="A">
          {t("All mentions")}
        </Action>
        {state.suggested(entity) && state.task.purpose !== "verify" && (
          <Action editor={editor} does={() => rejectMentions(state)} shortcut="⇧N">
            {t("Reject all")}
          </Action>
        )}
        {editor.labels.relations.length > 0 && (
          <Action editor={editor} does={() => startLink(editor, state)} shortcut="R">
            {t("Relation")}
          </Action>
        )}
        <Action editor={editor} does={() => state.remove({ kind: "entity", index })} shortcut="⌫">
          {t("Delete")}
        </Action>
      </div>
    </section>
  );
}

export function Inspector({ editor, state }: Props) {
  const { entity, target, work } = state;
  const relation = target?.kind === "relation" ? work.relations[target.index] : undefined;
  const stretch = selected(state.text) ?? entity;
  const wording = stretch && stretch.end - stretch.start <= LONGEST_WORDING ? state.wording(stretch) : "";
  const label = relation
    ? editor.labels.relations.find(({ name }) => name === relation.label)
    : editor.labels.named(entity?.label ?? editor.pen);
  const cases = editor.guideline?.hard_cases.filter(({ text }) => wording && text.includes(wording)) ?? [];
  const { viewing } = editor;
  return (
    <>
      {entity && !viewing && <EntityTools editor={editor} state={state} entity={entity} />}
      {relation && target && !viewing && (
        <section>
          <h2 aria-live="polite">
            {[relation.head, relation.tail]
              .map((end) => state.wording(work.entities[end] as Entity))
              .join(" → ")}{" "}
            <span class="badge">{relation.label}</span>
          </h2>
          <div class="tools">
            <Action editor={editor} does={() => openPalette(editor, state)} shortcut="/">
              {t("Relabel")}
            </Action>
            <Action editor={editor} does={() => state.remove(target)} shortcut="⌫">
              {t("Delete")}
            </Action>
          </div>
        </section>
      )}
      {(label ? [label] : editor.labels.all.filter(({ key, kind }) => key && kind !== "relation")).map(
        (each) => (
          <Definition key={each.id} label={each} />
        ),
      )}
      {wording && !state.task.blind && (
        <Earlier key={wording} editor={editor} state={state} wording={wording} />
      )}
      {cases.length > 0 && (
        <section>
          <h2>{t("Hard cases")}</h2>
          {cases.slice(0, 3).map((each) => (
            <HardCase key={each.text} {...each} />
          ))}
        </section>
      )}
    </>
  );
}
