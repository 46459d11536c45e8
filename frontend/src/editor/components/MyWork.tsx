/** One's own submitted work, to search and open again. */
import { useEffect, useState } from "preact/hooks";
import type { OwnWork } from "../../api/types";
import { type Message, t } from "../../i18n";
import type { EditorState } from "../state/editorState";
import { Chooser } from "./Chooser";

const PAUSE_MS = 150;
const TIME = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hour12: false } as const;

interface Listing {
  rows: OwnWork[];
  more?: boolean;
  note?: Message;
}

export function MyWork({ editor }: { editor: EditorState }) {
  const corrected = !!editor.progress?.corrected && editor.state?.task.purpose === "rework";
  const [asked, setAsked] = useState({ query: "", corrected, before: 0 });
  const [{ rows, more, note }, setListing] = useState<Listing>({ rows: [], note: "Loading…" });
  useEffect(() => {
    let current = true;
    const path = `work/?q=${encodeURIComponent(asked.query)}&corrected=${asked.corrected}&before=${asked.before}`;
    const known = asked.before ? rows : [];
    const ask = () =>
      editor.client.project<{ results: OwnWork[]; next: string | null }>("GET", path).then(
        ({ results, next }) => current && setListing({ rows: [...known, ...results], more: !!next }),
        () =>
          current && setListing({ rows: known, more: !!asked.before, note: "The server cannot be reached." }),
      );
    const timer = setTimeout(ask, asked.query ? PAUSE_MS : 0);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [asked]);
  const show = (row: OwnWork) => (
    <>
      <span class="rest">{row.text}</span>{" "}
      <span class="hint used">
        {row.labels.map(({ label, count }) => (count > 1 ? `${label} ×${count}` : label)).join(", ")}
      </span>
      {row.unsent && <span class="badge returned">{t("Changed, not submitted")}</span>}
      {row.corrected && <span class="badge returned">{t("Corrected")}</span>}
      <time class="hint nowrap" dateTime={row.time}>
        {new Date(row.time).toLocaleString(document.documentElement.lang, TIME)}
      </time>
    </>
  );
  const choose = ({ id }: OwnWork) => {
    editor.dialog = null;
    editor.reopen(id);
    editor.redraw();
  };
  return (
    <>
      {!!editor.progress?.corrected && (
        <label class="choice">
          <input
            type="checkbox"
            checked={asked.corrected}
            onChange={() => setAsked({ ...asked, corrected: !asked.corrected, before: 0 })}
          />{" "}
          {t("Only what a checker corrected")}
        </label>
      )}
      <Chooser
        name={t("Search your work")}
        query={asked.query}
        onQuery={(query) => setAsked({ ...asked, query, before: 0 })}
        empty={note && t(note)}
        {...{ rows, show, choose }}
      />
      {more && (
        <button
          type="button"
          class="quiet"
          onClick={() => setAsked({ ...asked, before: rows.at(-1)?.id ?? 0 })}
        >
          {t("Show earlier work")}
        </button>
      )}
    </>
  );
}
