/** Between the browser's selection and code points. Each `.words` element holds one text node: one block. */
import type { Offsets } from "../../text/offsets";
import { type Stretch, snapped } from "../../text/stretch";

const allWords = () => [...document.querySelectorAll<HTMLElement>(".words")];
const startOf = (words: HTMLElement) => Number(words.dataset.start);

function pointOf(text: Offsets, node: Node, offset: number): number {
  const parent = node.parentElement;
  if (parent?.matches(".words")) return text.toPoint(text.toUnit(startOf(parent)) + offset);
  // The selection ends between blocks, or beyond the text: at the start of whichever block comes next.
  const place = new Range();
  place.setStart(node, offset);
  const following = allWords().find((words) => place.comparePoint(words.firstChild as Node, 0) > 0);
  return following ? startOf(following) : text.length;
}

export function selected(text: Offsets): Stretch | null {
  const selection = getSelection();
  if (!selection?.rangeCount || selection.isCollapsed) return null;
  const { startContainer, startOffset, endContainer, endOffset } = selection.getRangeAt(0);
  const [start, end] = [pointOf(text, startContainer, startOffset), pointOf(text, endContainer, endOffset)];
  return snapped(text, { start, end });
}

/** The part of a stretch that lies in one block. */
export function rangeIn(words: HTMLElement, text: Offsets, { start, end }: Stretch): Range {
  const [range, node, base] = [new Range(), words.firstChild as Text, text.toUnit(startOf(words))];
  const unit = (point: number) => Math.min(Math.max(text.toUnit(point) - base, 0), node.length);
  range.setStart(node, unit(start));
  range.setEnd(node, unit(end));
  return range;
}

function rangeAt(text: Offsets, point: number): Range | undefined {
  const words = allWords().findLast((each) => startOf(each) <= point);
  return words && rangeIn(words, text, { start: point, end: point });
}

/** The place between characters that is nearest to the pointer, if that is over the text. */
export function pointAt(text: Offsets, x: number, y: number): number | null {
  const place = document.caretPositionFromPoint(x, y);
  return place?.offsetNode.parentElement?.matches(".words")
    ? pointOf(text, place.offsetNode, place.offset)
    : null;
}

export function placeCaret(text: Offsets, point: number) {
  const range = rangeAt(text, point);
  if (range) getSelection()?.collapse(range.startContainer, range.startOffset);
}

/** Whether the place is in the window, and under no bar. */
function showing({ top, bottom }: DOMRect): boolean {
  const ceiling = document.querySelector(".labels")?.getBoundingClientRect().bottom ?? 0;
  return top >= ceiling && bottom <= innerHeight - 90;
}

function bringIntoView(box: DOMRect) {
  if (!showing(box)) scrollBy(0, box.top - innerHeight / 2);
}

export function inView(text: Offsets, point: number): boolean {
  const range = rangeAt(text, point);
  return !!range && showing(range.getBoundingClientRect());
}

export function reveal(text: Offsets, point: number) {
  const range = rangeAt(text, point);
  if (range) bringIntoView(range.getBoundingClientRect());
}

/** Where the selection's moving end is on the screen, if it is in the text. */
export function caretBox(): DOMRect | null {
  const { focusNode, focusOffset = 0 } = getSelection() ?? {};
  if (!focusNode?.parentElement?.matches(".words")) return null;
  const range = new Range();
  range.setStart(focusNode, focusOffset);
  return range.getBoundingClientRect();
}

/** The browser moves it, since it knows about lines, words, joined emoji and right-to-left text. */
export function moveCaret(text: Offsets, extend: boolean, direction: string, by: string) {
  const selection = getSelection();
  if (!selection) return;
  if (!caretBox()) placeCaret(text, 0);
  const { anchorNode, anchorOffset, focusNode, focusOffset } = selection;
  selection.modify(extend ? "extend" : "move", direction, by);
  const box = caretBox();
  if (box) bringIntoView(box);
  else if (anchorNode && focusNode)
    selection.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
}

/** Gives a function that selects again what is selected now: a dialog's box takes the selection away. */
export function rememberSelection(): () => void {
  const { anchorNode, anchorOffset = 0, focusNode, focusOffset = 0 } = getSelection() ?? {};
  return () => {
    if (anchorNode?.isConnected && focusNode?.isConnected)
      getSelection()?.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
  };
}
