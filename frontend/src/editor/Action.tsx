import type { ButtonHTMLAttributes } from "preact";
import type { Desk } from "./desk";

interface Props extends ButtonHTMLAttributes<HTMLButtonElement> {
  desk: Desk;
  does: () => unknown;
  /** Its key, printed beside its name. */
  shortcut?: string;
}

/** A button that takes neither the selection nor the focus, so the keys go on working after a click. */
export function Action({ desk, does, shortcut, children, ...rest }: Props) {
  function onClick() {
    does();
    desk.redraw();
  }
  return (
    <button type="button" {...rest} onMouseDown={(event) => event.preventDefault()} onClick={onClick}>
      {children}
      {shortcut && <kbd>{shortcut.toUpperCase()}</kbd>}
    </button>
  );
}
