import type { Offsets } from "./offsets";
import type { Stretch } from "./stretch";

const SHORTEST = 200;
const LONGEST = 800;

/** Where a block that starts this piece of text should end, in UTF-16 units. */
function cut(piece: string): number {
  const lineEnd = piece.indexOf("\n", SHORTEST);
  if (lineEnd >= 0) return lineEnd + 1;
  for (const ending of [/^[\s\S]*(?:[。！？；][”’」』）]*|[.!?] )/, /^[\s\S]*[，、 ]/]) {
    const length = ending.exec(piece)?.[0].length ?? 0;
    if (length > SHORTEST) return length;
  }
  return piece.length;
}

/** The text in pieces that are laid out and painted one by one, so that an edit costs the same in any text. */
export function blocks(text: Offsets): Stretch[] {
  const found = [];
  for (let start = 0; start < text.length; ) {
    const rest = text.length - start <= LONGEST;
    const end = rest
      ? text.length
      : text.toPoint(text.toUnit(start) + cut(text.slice(start, start + LONGEST)));
    found.push({ start, end });
    start = end;
  }
  return found;
}
