/** The entity in hand: its attributes, its label's part of the guideline, and how others labelled its wording. */
import { useEffect, useState } from "preact/hooks";
import type { Entity, Label, Precedents } from "../api/types";
import { t } from "../i18n";
import { Action } from "./Action";
import { origin } from "./captions";
import { openPalette, startLink } from "./commands";
import type { Props } from "./Editor";
import { HardCase } from "./Guide";
import { selected } from "./selection";

const PAUSE_MS = 250;
const LONGEST_WORDING = 100;

function Earlier({ desk, sheet, wording }: Props & { wording: string }) {
  const [found, setFound] = useState<Precedents | null>(null);
  useEffect(() => {
    const path = `tasks/${sheet.task.id}/wording/?q=${encodeURIComponent(wording)}`;
    const timer = setTimeout(
      () => desk.client.call<Precedents>("GET", path).then(setFound, () => {}),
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

function EntityTools({ desk, sheet, entity }: Props & { entity: Entity }) {
  const { index } = sheet;
  return (
    <section>
      <h2 aria-live="polite">
        {sheet.wording(entity).slice(0, 40)} <span class="badge">{entity.label}</span>
      </h2>
      {sheet.suggested(entity) && (
        <p class="hint">{t("Suggested by: {source}", { source: origin(entity) })}</p>
      )}
      {desk.labels.named(entity.label)?.attributes.map((attribute) => (
        <fieldset key={attribute.name} class="tools">
          <legend>
            {attribute.name} {attribute.key && <kbd>{attribute.key.toUpperCase()}</kbd>}
          </legend>
          {attribute.choices.map((choice) => {
            const set = entity.attributes?.[attribute.name] === choice;
            return (
              <Action
                key={choice}
                desk={desk}
                does={() => sheet.setAttribute(attribute, set ? "" : choice)}
                aria-pressed={set}
              >
                {choice}
              </Action>
            );
          })}
        </fieldset>
      ))}
      <div class="tools">
        <Action desk={desk} does={() => sheet.applyToAll()} shortcut="A">
          {t("All mentions")}
        </Action>
        {desk.labels.relations.length > 0 && (
          <Action desk={desk} does={() => startLink(desk, sheet)} shortcut="R">
            {t("Relation")}
          </Action>
        )}
        <Action desk={desk} does={() => sheet.remove({ kind: "entity", index })} shortcut="⌫">
          {t("Delete")}
        </Action>
      </div>
    </section>
  );
}

export function Inspector({ desk, sheet }: Props) {
  const { entity, target, work } = sheet;
  const relation = target?.kind === "relation" ? work.relations[target.index] : undefined;
  const stretch = selected(sheet.text) ?? entity;
  const wording = stretch && stretch.end - stretch.start <= LONGEST_WORDING ? sheet.wording(stretch) : "";
  const label = relation
    ? desk.labels.relations.find(({ name }) => name === relation.label)
    : desk.labels.named(entity?.label ?? desk.pen);
  const cases = desk.guideline?.hard_cases.filter(({ text }) => wording && text.includes(wording)) ?? [];
  const { viewing } = desk;
  return (
    <>
      {entity && !viewing && <EntityTools desk={desk} sheet={sheet} entity={entity} />}
      {relation && target && !viewing && (
        <section>
          <h2 aria-live="polite">
            {[relation.head, relation.tail]
              .map((end) => sheet.wording(work.entities[end] as Entity))
              .join(" → ")}{" "}
            <span class="badge">{relation.label}</span>
          </h2>
          <div class="tools">
            <Action desk={desk} does={() => openPalette(desk, sheet)} shortcut="/">
              {t("Relabel")}
            </Action>
            <Action desk={desk} does={() => sheet.remove(target)} shortcut="⌫">
              {t("Delete")}
            </Action>
          </div>
        </section>
      )}
      {(label ? [label] : desk.labels.entities.filter(({ key }) => key)).map((each) => (
        <Definition key={each.id} label={each} />
      ))}
      {wording && !sheet.task.blind && <Earlier key={wording} desk={desk} sheet={sheet} wording={wording} />}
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
