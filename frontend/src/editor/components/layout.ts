/** Where a block's marks go: entities in lanes under each line of text, relations in lanes over it. */
import type { Offsets } from "../../text/offsets";
import { overlaps, type Stretch } from "../../text/stretch";
import { rangeIn } from "../input/selection";
import type { Marked } from "../state/difference";
import type { Needs, Rows } from "./rows";

interface Extent {
  line: number;
  left: number;
  right: number;
}

/** One line's part of an entity. */
export interface Piece extends Extent {
  index: number;
  lane: number;
  /** On an entity's first piece: where its tag starts, and its lane, which is never above the stroke's. */
  tag?: number;
  tagLane?: number;
  /** Where the edges that lie in this piece are. */
  start?: number;
  end?: number;
}

/** One line's part of a relation. If an end is missing, it lies on another line, and the caption names it. */
export interface Arc extends Extent {
  index: number;
  lane: number;
  head?: number;
  tail?: number;
  middle: number;
  caption: string;
}

export interface Layout {
  pieces: Piece[];
  arcs: Arc[];
  needs: Needs;
}

/** What is written on a mark, or null for one that is not drawn. */
export interface Captions {
  entity(entity: Marked["entities"][number]): string | null;
  /** `from` is the end at which a relation that leaves its line is drawn. */
  relation(index: number, from?: "head" | "tail"): string | null;
}

let ruler: CanvasRenderingContext2D | null = null;

function captionWidth(caption: string): number {
  if (!ruler) {
    const software = { willReadFrequently: true }; // it only measures, so it should not wait for the GPU
    ruler = document.createElement("canvas").getContext("2d", software) as CanvasRenderingContext2D;
    ruler.font = `12px ${getComputedStyle(document.body).fontFamily}`;
  }
  return Math.ceil(ruler.measureText(caption).width) + 14;
}

/** Gives each thing the first lane, from `lane` on, in which all its extents are free. */
class Lanes {
  /** How many each line uses. */
  readonly counts: number[] = [];
  private readonly taken = new Map<string, Extent[]>();

  take(extents: Extent[], lane = 0): number {
    const used = (lane: number, { line }: Extent) => this.taken.get(`${lane} ${line}`) ?? [];
    const clash = (lane: number) =>
      extents.some((own) =>
        used(lane, own).some(({ left, right }) => left < own.right - 1 && own.left < right - 1),
      );
    while (clash(lane)) lane += 1;
    for (const extent of extents) this.taken.set(`${lane} ${extent.line}`, [...used(lane, extent), extent]);
    for (const { line } of extents) this.counts[line] = Math.max(this.counts[line] ?? 0, lane + 1);
    return lane;
  }
}

function placeArcs(shown: Marked, pieces: Piece[], width: number, lanes: Lanes, captions: Captions): Arc[] {
  const anchors = new Map(pieces.filter(({ tag }) => tag !== undefined).map((piece) => [piece.index, piece]));
  const centre = ({ left, right }: Extent) => (left + right) / 2;
  const arcs = shown.relations.flatMap(({ head, tail }, index): Omit<Arc, "lane" | "middle">[] => {
    const [from, to] = [anchors.get(head), anchors.get(tail)];
    if (from && to && from.line === to.line) {
      const caption = captions.relation(index);
      // The ends stand a little apart, so that an arc that arrives does not hide one that leaves.
      const ends = { head: centre(from) - 5, tail: centre(to) + 5 };
      const [left, right] = [Math.min(ends.head, ends.tail), Math.max(ends.head, ends.tail)];
      return caption ? [{ index, line: from.line, left, right, caption, ...ends }] : [];
    }
    const forward = (shown.entities[head]?.start ?? 0) < (shown.entities[tail]?.start ?? 0);
    const stub = (piece: Piece | undefined, end: "head" | "tail") => {
      const caption = piece && captions.relation(index, end);
      if (!piece || !caption) return [];
      const [x, length] = [centre(piece) + (end === "head" ? -5 : 5), captionWidth(caption) + 24];
      // It points the way to its other end, unless the line has no room for that.
      const rightwards = forward === (end === "head") ? x + length <= width : x < length;
      const [left, right] = rightwards ? [x, x + length] : [x - length, x];
      return [{ index, line: piece.line, left, right, caption, [end]: x }];
    };
    return [...stub(from, "head"), ...stub(to, "tail")];
  });
  return arcs
    .sort((one, other) => one.right - one.left - (other.right - other.left))
    .map((arc) => {
      const half = captionWidth(arc.caption) / 2;
      const middle = Math.min(Math.max(centre(arc), half), width - half);
      const [left, right] = [Math.min(arc.left, middle - half) - 3, Math.max(arc.right, middle + half) + 3];
      return { ...arc, middle, lane: lanes.take([{ line: arc.line, left, right }]) };
    });
}

/** All that a block's layout depends on in the work, so that an edit elsewhere costs it nothing. */
export function fingerprint(block: Stretch, shown: Marked, captions: Captions): string {
  const own = new Map<number, unknown>();
  shown.entities.forEach((entity, index) => {
    if (overlaps(entity, block)) own.set(index, [entity.start, entity.end, captions.entity(entity)]);
  });
  const arcs = shown.relations.flatMap(({ head, tail }, index) =>
    own.has(head) || own.has(tail)
      ? [
          index,
          head,
          tail,
          shown.entities[head]?.start,
          shown.entities[tail]?.start,
          captions.relation(index),
          captions.relation(index, "head"),
          captions.relation(index, "tail"),
        ]
      : [],
  );
  return JSON.stringify([[...own], arcs]);
}

function emptyLines(whole: Range, lineOf: (box: DOMRect) => number): number[] {
  const filled = new Set([...whole.getClientRects()].filter(({ width }) => width > 0).map(lineOf));
  return [...Array(Math.max(0, ...filled)).keys()].filter((line) => !filled.has(line));
}

/** It reads only lines and horizontal places, which do not change when the lines are then spread to make room. */
export function layOut(
  words: HTMLElement,
  text: Offsets,
  block: Stretch,
  shown: Marked,
  captions: Captions,
  rows: Rows,
): Layout {
  const [origin, backwards] = [words.getBoundingClientRect(), getComputedStyle(words).direction === "rtl"];
  const lineOf = ({ top, bottom }: DOMRect) => rows.lineAt((top + bottom) / 2 - origin.top);
  // Tags have lanes of their own, so that a wide one does not push a neighbour's stroke away from its text.
  const [strokes, tags, arcs] = [new Lanes(), new Lanes(), new Lanes()];
  const pieces = shown.entities
    .flatMap((entity, index) =>
      overlaps(entity, block) && captions.entity(entity) ? [{ entity, index }] : [],
    )
    .sort(({ entity: a }, { entity: b }) => a.end - a.start - (b.end - b.start))
    .flatMap(({ entity, index }) => {
      const own: Piece[] = [...rangeIn(words, text, entity).getClientRects()]
        .filter(({ width }) => width > 0)
        .map((box) => ({
          index,
          line: lineOf(box),
          left: box.left - origin.left,
          right: box.right - origin.left,
          lane: 0,
        }));
      const [first, last] = [own[0], own.at(-1)];
      if (!first || !last) return [];
      const lane = strokes.take(own);
      if (entity.start >= block.start) {
        const width = captionWidth(captions.entity(entity) ?? "");
        first.tag = Math.max(Math.min(first.left, origin.width - width), 0);
        first.start = backwards ? first.right : first.left;
        first.tagLane = tags.take([{ line: first.line, left: first.tag, right: first.tag + width }], lane);
      }
      if (entity.end <= block.end) last.end = backwards ? last.left : last.right;
      return own.map((piece) => ({ ...piece, lane }));
    });
  return {
    pieces,
    arcs: placeArcs(shown, pieces, origin.width, arcs, captions),
    needs: {
      tags: Array.from(strokes.counts, (count = 0, line) => Math.max(count, tags.counts[line] ?? 0)),
      arcs: arcs.counts,
      empty: emptyLines(rangeIn(words, text, block), lineOf),
    },
  };
}
