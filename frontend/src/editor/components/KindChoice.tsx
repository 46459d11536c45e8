/** Which kind of work comes first, where several are open to a person. The choice lasts as long as the tab. */
import type { Config, Purpose } from "../../api/types";
import { t } from "../../i18n";
import type { EditorState } from "../state/editorState";
import { PURPOSES } from "./captions";

const keyOf = ({ user, project }: Config) => `quandian-kind:${user}:${project}`;

/** The kind that a link asks for, as "Check the sample" does, or else the one that was chosen in this tab. */
export function firstKind(config: Config): string {
  try {
    const asked = new URLSearchParams(location.search).get("kind");
    const kind = asked ?? sessionStorage.getItem(keyOf(config)) ?? "";
    return kind in PURPOSES ? kind : "";
  } catch {
    return "";
  }
}

export function KindChoice({ editor, kinds }: { editor: EditorState; kinds: Record<string, number> }) {
  const open = Object.entries(kinds).filter(([, count]) => count);
  if (open.length < 2) return null;
  function choose(select: HTMLSelectElement) {
    editor.prefer(select.value);
    select.blur(); // or it would take the editor's keys
    editor.redraw();
    try {
      sessionStorage.setItem(keyOf(editor.config), select.value);
    } catch {
      // Then it lasts until the page is left.
    }
  }
  const chosen = kinds[editor.client.kind] ? editor.client.kind : "";
  return (
    <select aria-label={t("Kind of work")} value={chosen} onChange={(event) => choose(event.currentTarget)}>
      <option value="">{t("Any kind of work")}</option>
      {open.map(([kind, count]) => (
        <option key={kind} value={kind}>
          {t(PURPOSES[kind as Purpose][0])} ({count})
        </option>
      ))}
    </select>
  );
}
