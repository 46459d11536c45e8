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

// Scripts that put no spaces between words, and Korean, whose particles are written onto the name.
const UNSPACED =
  /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}]/u;

/** Whether `at` lies between two letters or two digits of one word. The 30 of 30mg is a word. */
function insideWord(text: Offsets, at: number): boolean {
  if (at <= 0 || at >= text.length) return false;
  const pair = text.slice(at - 1, at + 1);
  return /^([\p{L}\p{M}]{2}|\p{Nd}{2})$/u.test(pair) && !UNSPACED.test(pair);
}

/** What a selection means: trimmed, and widened to whole words in spaced scripts.
 * Letters inside Chinese follow no such rule: in 罗马vsac米兰, ac米兰 is a name. */
export function snapped(text: Offsets, stretch: Stretch): Stretch | null {
  const core = trimmed(text, stretch);
  if (!core || UNSPACED.test(text.slice(core.start, core.end))) return core;
  while (insideWord(text, core.start)) core.start -= 1;
  while (insideWord(text, core.end)) core.end += 1;
  return core;
}

/** Each place where the wording stands, but not inside a longer word. */
export function mentions(text: Offsets, wording: string): Stretch[] {
  const found = [];
  for (let at = text.text.indexOf(wording); at >= 0; at = text.text.indexOf(wording, at + wording.length)) {
    const [start, end] = [text.toPoint(at), text.toPoint(at + wording.length)];
    if (!insideWord(text, start) && !insideWord(text, end)) found.push({ start, end });
  }
  return found;
}

/** The next place between characters as people see them, so never inside a joined emoji or before an accent. */
export function stepped(text: Offsets, from: number, by: 1 | -1): number {
  const graphemes = new Intl.Segmenter().segment(text.text);
  const inside = (at: number) =>
    at > 0 && at < text.length && graphemes.containing(text.toUnit(at))?.index !== text.toUnit(at);
  let to = from + by;
  while (inside(to)) to += by;
  return to;
}
