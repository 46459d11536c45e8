import type { Offsets } from "./offsets";

/** `[start, end)` in code points. */
export interface Stretch {
  start: number;
  end: number;
}

export function overlaps(one: Stretch, other: Stretch): boolean {
  return one.start < other.end && other.start < one.end;
}

/** Without the blanks at its edges; null if nothing else is in it. */
export function trimmed(text: Offsets, { start, end }: Stretch): Stretch | null {
  const blank = (at: number) => /\s/.test(text.slice(at, at + 1));
  while (start < end && blank(start)) start += 1;
  while (start < end && blank(end - 1)) end -= 1;
  return start < end ? { start, end } : null;
}
