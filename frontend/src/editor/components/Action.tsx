import type { ButtonHTMLAttributes } from "preact";
import type { EditorState } from "../state/editorState";

interface Props extends ButtonHTMLAttributes<HTMLButtonElement> {
  editor: EditorState;
  does: () => unknown;
  /** Its key, printed beside its name. */
  shortcut?: string;
  /** It leaves the task, so the second half of a double click would fall on the next one. */
  once?: boolean;
}

/** A button that takes neither the selection nor the focus, so the keys go on working after a click. */
export function Action({ editor, does, shortcut, once, children, ...rest }: Props) {
  function onClick({ detail }: MouseEvent) {
    if (once && detail === 2) return;
    does();
    editor.redraw();
  }
  return (
    <button type="button" {...rest} onMouseDown={(event) => event.preventDefault()} onClick={onClick}>
      {children}
      {shortcut && <kbd>{shortcut.toUpperCase()}</kbd>}
    </button>
  );
}
