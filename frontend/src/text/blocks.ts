import type { LayoutPart } from "../api/types";
import type { Offsets } from "./offsets";
import type { Stretch } from "./stretch";

const SHORTEST = 200;
const LONGEST = 800;
const WIDEST_COLUMN = 24; // characters, beyond which a cell wraps and its column gets no wider

export interface TextBlock extends Stretch {
  /** The heading, list item or table row that it belongs to. */
  part?: LayoutPart;
}

/** A table's row: its cells, and the share of the width that each column of its table has. */
export interface TableRow {
  cells: TextBlock[];
  columns: number[];
}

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

function pieces(text: Offsets, from: number, to: number, part?: LayoutPart): TextBlock[] {
  const found = [];
  for (let start = from; start < to;) {
    const rest = to - start <= LONGEST;
    const end = rest ? to : text.toPoint(text.toUnit(start) + cut(text.slice(start, start + LONGEST)));
    found.push(part ? { start, end, part } : { start, end });
    start = end;
  }
  return found;
}

/** Where the line that holds this place ends, after its line break. */
function lineEnd(text: Offsets, point: number): number {
  for (let start = point; start < text.length; start += LONGEST) {
    const at = text.slice(start, Math.min(start + LONGEST, text.length)).indexOf("\n");
    if (at >= 0) return text.toPoint(text.toUnit(start) + at + 1);
  }
  return text.length;
}

/** Each cell keeps the tab that ends it, so that the blocks hold every character of the text. */
function cellsOf(text: Offsets, from: number, to: number, part: LayoutPart): TextBlock[] {
  let end = from;
  return (text.slice(from, to).match(/[^\t]*\t|[^\t]+/g) ?? []).map((cell) => {
    const start = end;
    end += [...cell].length;
    return { start, end, part };
  });
}

/** The text in pieces that are laid out and painted one by one, so that an edit costs the same in any text.
 * A heading, a list item and a table's cell each have a block of their own. */
export function blocks(text: Offsets, layout: LayoutPart[] = []): TextBlock[] {
  const found: TextBlock[][] = [];
  let reached = 0;
  for (const part of layout) {
    if (part.start < reached || part.start >= text.length) continue;
    const end = lineEnd(text, Math.max(part.start, part.end - 1));
    found.push(
      pieces(text, reached, part.start),
      (part.kind === "row" ? cellsOf : pieces)(text, part.start, end, part),
    );
    reached = end;
  }
  return [...found.flat(), ...pieces(text, reached, text.length)];
}

/** The blocks, with the cells of each table row together. Rows that follow each other share their columns. */
export function inRows(all: TextBlock[]): (TextBlock | TableRow)[] {
  const found: (TextBlock | TableRow)[] = [];
  let row: TableRow | null = null;
  for (const block of all) {
    if (block.part?.kind !== "row") {
      found.push(block);
      row = null;
      continue;
    }
    if (!row || row.cells[0]?.part !== block.part) {
      const columns: number[] = row?.columns ?? [];
      row = { cells: [], columns };
      found.push(row);
    }
    const at = row.cells.push(block) - 1;
    row.columns[at] = Math.max(row.columns[at] ?? 4, Math.min(block.end - block.start + 1, WIDEST_COLUMN));
  }
  return found;
}
