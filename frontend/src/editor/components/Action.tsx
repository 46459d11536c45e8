import type { ButtonHTMLAttributes } from "preact";
import type { EditorState } from "../state/editorState";

interface Props extends ButtonHTMLAttributes<HTMLButtonElement> {
  editor: EditorState;
  does: () => unknown;
  /** Its key, printed beside its name. */
  shortcut?: string;
}

/** A button that takes neither the selection nor the focus, so the keys go on working after a click. */
export function Action({ editor, does, shortcut, children, ...rest }: Props) {
  function onClick() {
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
