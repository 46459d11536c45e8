import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { t } from "../../i18n";
import { composing } from "../input/keyNames";

interface Choices<T> {
  name: string;
  query: string;
  onQuery: (query: string) => void;
  rows: T[];
  show: (row: T, at: number) => ComponentChildren;
  choose: (row: T) => void;
  /** The row that is taken at once when a digit completes this query. */
  byKeys?: (query: string) => T | undefined;
  /** What to say while there are no rows. */
  empty?: string;
  /** The rows for this query are on their way. An Enter then takes the first when they come. */
  waiting?: boolean;
}

/** A search box over a list, worked by the arrows and Enter. */
export function Chooser<T>({ name, query, onQuery, rows, show, choose, byKeys, empty, waiting }: Choices<T>) {
  const [cursor, setCursor] = useState(0);
  const at = Math.min(cursor, rows.length - 1);
  useEffect(() => document.getElementById(`choice-${at}`)?.scrollIntoView({ block: "nearest" }), [at]);
  const early = useRef(false);
  useEffect(() => {
    if (waiting) return;
    if (early.current && rows[0]) choose(rows[0]);
    early.current = false;
  }, [waiting]);
  function onKeyDown(event: KeyboardEvent) {
    if (composing(event)) return;
    early.current = !!waiting && event.key === "Enter";
    const row = /^\d$/.test(event.key) ? byKeys?.(query + event.key) : event.key === "Enter" && rows[at];
    if (row) choose(row);
    else if (event.key === "ArrowDown") setCursor(at + 1);
    else if (event.key === "ArrowUp") setCursor(Math.max(at - 1, 0));
    else return;
    event.preventDefault();
  }
  return (
    <>
      <input
        type="text"
        role="combobox"
        aria-expanded="true"
        aria-controls="choices"
        aria-activedescendant={rows.length ? `choice-${at}` : undefined}
        aria-label={name}
        placeholder={name}
        autocomplete="off"
        value={query}
        onKeyDown={onKeyDown}
        onInput={(event) => {
          onQuery(event.currentTarget.value);
          setCursor(0);
        }}
      />
      <div id="choices" role="listbox" aria-label={name}>
        {rows.map((row, index) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents: the box above takes the keys
          <div
            key={index}
            id={`choice-${index}`}
            role="option"
            tabIndex={-1}
            aria-selected={index === at}
            onClick={() => choose(row)}
          >
            {show(row, index)}
          </div>
        ))}
      </div>
      {!rows.length && <p class="hint">{empty ?? t("Nothing was found.")}</p>}
    </>
  );
}
