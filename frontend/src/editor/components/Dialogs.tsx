/** What opens over the editor: the palette, a question, one's own work, the guideline and the keys. */
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Label } from "../../api/types";
import { t } from "../../i18n";
import type { Stretch } from "../../text/stretch";
import { HELP } from "../input/keys";
import { rememberSelection } from "../input/selection";
import type { Dialog, EditorState } from "../state/editorState";
import { search } from "../state/labels";
import { Action } from "./Action";
import { ValuePicker } from "./Attributes";
import { Chooser } from "./Chooser";
import { Guide } from "./Guide";
import { MyWork } from "./MyWork";

function close(editor: EditorState) {
  if (editor.dialog?.kind === "guideline" && editor.guideline?.changes_html) editor.acknowledgeGuideline();
  editor.dialog = null;
  editor.redraw();
}

function Modal({
  editor,
  title,
  children,
}: {
  editor: EditorState;
  title: string;
  children: ComponentChildren;
}) {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const [dialog, work, restore] = [element.current, editor.state?.work, rememberSelection()];
    dialog?.showModal();
    element.current?.querySelector<HTMLElement>(".body")?.focus();
    element.current?.querySelector<HTMLElement>("input[type=text]")?.focus();
    return () => {
      dialog?.close();
      if (editor.state?.work === work) restore();
    };
  }, []);
  return (
    <dialog
      ref={element}
      class={editor.dialog?.kind}
      aria-label={title}
      onCancel={() => close(editor)}
      onMouseDown={(event) =>
        event.target === element.current && editor.dialog?.kind !== "question" && close(editor)
      }
    >
      <div class="heading">
        <h2>{title}</h2>
        <button type="button" class="quiet" onClick={() => close(editor)}>
          {t("Close")} <kbd>Esc</kbd>
        </button>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <div class="body" tabIndex={0}>
        {children}
      </div>
    </dialog>
  );
}

function Palette({
  editor,
  labels,
  choose,
}: {
  editor: EditorState;
  labels: Label[];
  choose: (label: Label) => void;
}) {
  const [query, setQuery] = useState("");
  const numbered = labels[0]?.kind === "relation";
  const byKeys = (keys: string) => {
    if (labels.some(({ name }) => name.toLowerCase().startsWith(keys.toLowerCase()))) return undefined;
    return numbered ? labels[Number(keys) - 1] : labels.find(({ key }) => key === keys.toLowerCase());
  };
  const show = ({ name, group, color, key, description }: Label, at: number) => {
    const shortcut = numbered ? !query && at < 9 && at + 1 : key.toUpperCase();
    return (
      <>
        <span class="dot" style={{ "--label": color }} />
        {group && <span class="hint">{group} ›</span>} {name} <span class="hint rest">{description}</span>
        {shortcut && <kbd>{shortcut}</kbd>}
      </>
    );
  };
  const take = (label: Label) => {
    close(editor);
    choose(label);
  };
  const name = t("Name, pinyin or group");
  return (
    <Chooser
      {...{ name, query, show, byKeys }}
      onQuery={setQuery}
      rows={search(labels, query)}
      choose={take}
    />
  );
}

function Question({ editor, about }: { editor: EditorState; about: Stretch | null }) {
  function onSubmit(event: SubmitEvent) {
    event.preventDefault();
    editor.ask(about);
    editor.redraw();
  }
  return (
    <form onSubmit={onSubmit}>
      {about && <p class="text">{<mark>{editor.state?.wording(about)}</mark>}</p>}
      <input
        type="text"
        defaultValue={editor.question}
        onInput={(event) => {
          editor.question = event.currentTarget.value;
        }}
        aria-label={t("Your question")}
        autocomplete="off"
        maxLength={2000}
        pattern=".*\S.*"
        required
      />
      <p class="hint">{t("The task waits, with your work, and comes back to you with the answer.")}</p>
      <button type="submit" class="primary">
        {t("Ask")}
      </button>
    </form>
  );
}

function Unsent({ editor, leave }: { editor: EditorState; leave: () => void }) {
  function discard() {
    editor.state?.edit(editor.state.origin);
    leave();
  }
  return (
    <>
      <p>{t("Your changes count only once you submit them.")}</p>
      <div class="tools">
        <Action editor={editor} does={() => editor.submit()} class="primary">
          {t("Submit")}
        </Action>
        <Action editor={editor} does={discard}>
          {t("Discard the changes")}
        </Action>
      </div>
    </>
  );
}

function Help({ editor }: { editor: EditorState }) {
  return (
    <>
      <table>
        {HELP.filter(([[key]]) => key !== "Q" || !editor.config.solo).map(([keys, what]) => (
          <tr key={what}>
            <td class="nowrap">
              {keys.map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </td>
            <td>{t(what)}</td>
          </tr>
        ))}
      </table>
      <p class="hint">
        {t(
          "With the mouse: keys act on the tag under it if nothing is picked, a right click deletes, a dot drags an edge, and a tag drags out a relation.",
        )}
      </p>
    </>
  );
}

function contents(editor: EditorState, dialog: Dialog): [title: string, body: ComponentChildren] {
  switch (dialog.kind) {
    case "palette":
      return [
        dialog.title,
        <Palette key="palette" editor={editor} labels={dialog.labels} choose={dialog.choose} />,
      ];
    case "value":
      return [
        `${editor.state?.entity ? editor.state.wording(editor.state.entity).slice(0, 40) : ""} · ${dialog.attribute.name}`,
        <ValuePicker key="value" editor={editor} attribute={dialog.attribute} done={() => close(editor)} />,
      ];
    case "question":
      return [t("Ask a lead"), <Question key="question" editor={editor} about={dialog.about} />];
    case "unsent":
      return [t("Changed, not submitted"), <Unsent key="unsent" editor={editor} leave={dialog.leave} />];
    case "work":
      return [t("My work"), <MyWork key="work" editor={editor} />];
    case "guideline":
      return [t("Guideline"), <Guide key="guideline" editor={editor} />];
    case "help":
      return [t("Keys"), <Help key="help" editor={editor} />];
  }
}

export function Dialogs({ editor }: { editor: EditorState }) {
  if (!editor.dialog) return null;
  const [title, body] = contents(editor, editor.dialog);
  return (
    <Modal key={editor.dialog.kind} editor={editor} title={title}>
      {body}
    </Modal>
  );
}
