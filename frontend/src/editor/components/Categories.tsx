/** The document's categories, a row for each group. */
import { isSuggestedCategory } from "../../api/merge";
import type { Label } from "../../api/types";
import { t } from "../../i18n";
import { chooseCategory } from "../input/commands";
import { Action } from "./Action";
import type { Props } from "./Editor";

function Category({ editor, state, label }: Props & { label: Label }) {
  const { name, key, color, description } = label;
  const chosen = !!state.work.categories?.includes(name);
  const suggested = chosen && !state.task.done && isSuggestedCategory(state.work, name);
  const guess = suggested ? state.work.category_confidence?.[name] : undefined;
  const right = editor.feedback ?? state.task.correction;
  const wrong = right && !!right.categories?.includes(name) !== chosen;
  if (!key && !chosen && !wrong) return null; // the palette has it
  const names = [
    suggested && "suggested",
    state.unsure(guess) && "doubtful",
    !key.startsWith(editor.firstKey) && "faint",
    wrong && (chosen ? "removed" : "added"),
  ];
  return (
    <Action
      editor={editor}
      does={() => chooseCategory(editor, state, label)}
      shortcut={key}
      once
      title={description}
      class={names.filter(Boolean).join(" ")}
      aria-pressed={chosen}
      style={{ "--label": color }}
    >
      {wrong ? (chosen ? "− " : "+ ") : chosen && !suggested && "✓ "}
      {name}
      {suggested && (
        <small>
          {" "}
          {guess === undefined
            ? t("suggestion")
            : t("suggested, {percent}%", { percent: Math.round(guess * 100) })}
        </small>
      )}
    </Action>
  );
}

export function Categories({ editor, state }: Props) {
  const { task } = state;
  if (task.purpose === "verify") return null;
  return [...editor.labels.groups].map(
    ([group, members]) =>
      members.some(({ name }) => task.editable_labels?.includes(name) ?? true) && (
        <fieldset key={group} class="categories" aria-label={group || t("Categories")}>
          <span class="hint">
            {group || t("Categories")}
            {task.required_groups?.includes(group) && <abbr title={t("Required")}>*</abbr>}
          </span>
          {members.map((label) => (
            <Category key={label.id} editor={editor} state={state} label={label} />
          ))}
        </fieldset>
      ),
  );
}
