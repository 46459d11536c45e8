/** Which key was pressed, whatever an input method has made of it. */
type Press = Pick<KeyboardEvent, "key" | "code" | "shiftKey">;

const BY_CODE: Record<string, string> = {
  BracketLeft: "[",
  BracketRight: "]",
  Space: " ",
  NumpadEnter: "Enter",
};

/** A letter is in lower case. A Latin layout's own character stands; anything else goes by the physical key. */
export function keyOf({ key, code, shiftKey }: Press): string {
  if (/^[ -~]$/.test(key)) return key.toLowerCase();
  if (key.length > 1 && key !== "Process" && key !== "Unidentified") return key;
  if (key === "、") return "/"; // input methods put it on either slash
  if (code === "Slash") return shiftKey ? "?" : "/";
  return /^(?:Key|Digit|Numpad)(.)$/.exec(code)?.[1]?.toLowerCase() ?? BY_CODE[code] ?? code;
}

/** Safari ends a composition before it sends the key that ended it, and marks that key only by its code. */
export function composing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === 229;
}
