/** The guideline: what has changed in it, its text, the labels' definitions and the hard cases. */
import type { Guideline } from "../../api/types";
import { t } from "../../i18n";
import { Offsets } from "../../text/offsets";
import type { EditorState } from "../state/editorState";

export function HardCase({ text, entities, note }: Guideline["hard_cases"][number]) {
  const offsets = new Offsets(text);
  const parts = [];
  let at = 0;
  for (const { start, end, label } of entities.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    // A nested entity follows the one that holds it, in brackets.
    const words = start < at ? `(${offsets.slice(start, end)})` : offsets.slice(start, end);
    parts.push(
      offsets.slice(at, Math.max(start, at)),
      <mark>
        {words}
        <small>{label}</small>
      </mark>,
    );
    at = Math.max(at, end);
  }
  return (
    <div class="hard-case">
      <p dir="auto">
        {parts}
        {offsets.slice(at, offsets.length)}
      </p>
      <p class="hint">{note}</p>
    </div>
  );
}

/** The server has rendered it from Markdown, with any HTML in the source escaped. */
function Rendered({ html }: { html: string }) {
  return <div class="guideline" dangerouslySetInnerHTML={{ __html: html }} />;
}

export function Guide({ editor }: { editor: EditorState }) {
  const { html = "", changes_html: changes, hard_cases: cases = [] } = editor.guideline ?? {};
  const defined = editor.labels.all.filter(({ description, examples }) => description || examples);
  return (
    <>
      {changes && changes !== html && (
        <div class="notice warning">
          <h3>{t("What has changed")}</h3>
          <Rendered html={changes} />
        </div>
      )}
      <Rendered html={html} />
      {defined.map(({ id, name, description, examples }) => (
        <div key={id} class="definition">
          <h3>{name}</h3>
          <p>{description}</p>
          <p class="hint">{examples}</p>
        </div>
      ))}
      {cases.length > 0 && <h3>{t("Hard cases")}</h3>}
      {cases.map((each) => (
        <HardCase key={each.text} {...each} />
      ))}
      {!html && !defined.length && !cases.length && (
        <p class="hint">{t("This project has no guideline yet.")}</p>
      )}
    </>
  );
}
