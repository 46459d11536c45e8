/** An entity's attributes: a few choices as buttons, and a box for many choices, a free text or a code. */
import { useEffect, useState } from "preact/hooks";
import type { Attribute, CodeOffers, Entity } from "../../api/types";
import { type Message, t } from "../../i18n";
import { editAttribute, isTyped } from "../input/commands";
import type { EditorState } from "../state/editorState";
import { Action } from "./Action";
import { Chooser } from "./Chooser";
import type { Props } from "./Editor";

const SHOWN = 50;
const LONGEST_VALUE = 100;
const SOURCES: Record<string, Message> = {
  accepted: "in accepted work",
  dictionary: "from a dictionary",
  similar: "a similar name",
};

/** The codes for what was typed, or null until they have come: Enter must not take an earlier query's. */
function useCodes({ editor, state }: Props, entity: Entity, attribute: Attribute, q: string | null) {
  const [found, setFound] = useState<{ q: string; offers: CodeOffers | "failed" } | null>(null);
  useEffect(() => {
    if (attribute.kind !== "code" || q === null) return;
    let current = true;
    const mention = state.wording(entity).slice(0, 200);
    const query = new URLSearchParams({ label: entity.label, attribute: attribute.name, mention, q });
    void editor.client
      .call<CodeOffers>("GET", `tasks/${state.task.id}/codes/?${query}`)
      .catch(() => "failed" as const)
      .then((offers) => current && setFound({ q, offers }));
    return () => {
      current = false;
    };
  }, [q]);
  return found?.q === q ? found.offers : null;
}

interface Row {
  value: string;
  name?: string;
  note?: Message;
}

export function ValuePicker(props: { editor: EditorState; attribute: Attribute; done: () => void }) {
  const { editor, attribute, done } = props;
  const state = editor.state as Props["state"];
  const entity = state.entity as Entity;
  const now = entity.attributes?.[attribute.name] ?? "";
  const [query, setQuery] = useState(attribute.kind === "text" ? now : "");
  const typed = [...query.trim()].slice(0, LONGEST_VALUE).join("");
  const offers = useCodes({ editor, state }, entity, attribute, typed);
  let rows: Row[] = attribute.choices
    .filter((choice) => choice.toLowerCase().includes(typed.toLowerCase()))
    .slice(0, SHOWN)
    .map((value) => ({ value }));
  if (offers && offers !== "failed")
    rows = offers.results.map(({ code, name, source }) => ({ value: code, name, note: SOURCES[source] }));
  const free = attribute.kind === "text" || (offers && offers !== "failed" && !offers.listed);
  if (free && typed) rows.unshift({ value: typed });
  const waiting = attribute.kind === "code" && !offers;
  if (now && !typed && !waiting) rows.push({ value: "", note: "No value" });
  let empty: Message = typed ? "Nothing was found." : "Type a value, and press Enter.";
  if (waiting || offers === "failed") empty = waiting ? "Loading…" : "The server cannot be reached.";
  return (
    <Chooser
      name={attribute.kind === "code" ? t("Name, code or pinyin") : attribute.name}
      query={query}
      onQuery={setQuery}
      rows={rows}
      waiting={waiting}
      empty={t(empty)}
      show={({ value, name, note }) => (
        <>
          <span class="nowrap">{value}</span> <span class="rest">{name}</span>
          {note && <span class="hint nowrap">{t(note)}</span>}
        </>
      )}
      choose={({ value }) => {
        state.setAttribute(attribute, value);
        done();
      }}
    />
  );
}

function TypedValue({ entity, attribute, ...props }: Props & { entity: Entity; attribute: Attribute }) {
  const value = entity.attributes?.[attribute.name];
  const offers = useCodes(props, entity, attribute, value ?? null);
  const name = offers && offers !== "failed" && offers.results.find(({ code }) => code === value)?.name;
  return (
    <Action
      editor={props.editor}
      does={() => editAttribute(props.editor, props.state, attribute)}
      class="value"
    >
      {value ? `${value} ${name || ""}` : t(attribute.kind === "text" ? "Type a value…" : "Choose…")}
    </Action>
  );
}

export function Attributes({ editor, state, entity }: Props & { entity: Entity }) {
  return editor.labels.named(entity.label)?.attributes.map((attribute) => {
    const { name, key, choices, required } = attribute;
    const guess = entity.attribute_confidence?.[name];
    return (
      <fieldset key={name} class={guess === undefined ? "tools" : "tools suggested"}>
        <legend>
          {name}
          {required && <abbr title={t("Required")}>*</abbr>} {key && <kbd>{key.toUpperCase()}</kbd>}
          {guess !== undefined && (
            <small class="hint"> {t("suggested, {percent}%", { percent: Math.round(guess * 100) })}</small>
          )}
        </legend>
        {isTyped(attribute) ? (
          <TypedValue {...{ editor, state, entity, attribute }} />
        ) : (
          choices.map((choice) => {
            const set = entity.attributes?.[name] === choice;
            return (
              <Action
                key={choice}
                editor={editor}
                does={() => state.setAttribute(attribute, set && guess === undefined ? "" : choice)}
                aria-pressed={set}
              >
                {choice}
              </Action>
            );
          })
        )}
      </fieldset>
    );
  });
}
