/** Where a block's marks go: entities in lanes under each line of text, relations in lanes over it. */
import type { Offsets } from "../../text/offsets";
import { overlaps, type Stretch } from "../../text/stretch";
import { rangeIn } from "../input/selection";
import type { Marked } from "../state/difference";

/** In pixels; editor.css draws to the same sizes. */
export const SIZE = { text: 34, tagLane: 25, arcLane: 21, gap: 9 };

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

/** One line's part of a relation. An end that is missing lies on another line, past the block's edge. */
export interface Arc extends Extent {
  index: number;
  lane: number;
  head?: number;
  tail?: number;
  middle: number;
}

export interface Layout {
  pieces: Piece[];
  arcs: Arc[];
  tagLanes: number;
  arcLanes: number;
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
  count = 0;
  private readonly taken = new Map<string, Extent[]>();

  take(extents: Extent[], lane = 0): number {
    const used = (lane: number, { line }: Extent) => this.taken.get(`${lane} ${line}`) ?? [];
    const clash = (lane: number) =>
      extents.some((own) =>
        used(lane, own).some(({ left, right }) => left < own.right - 1 && own.left < right - 1),
      );
    while (clash(lane)) lane += 1;
    for (const extent of extents) this.taken.set(`${lane} ${extent.line}`, [...used(lane, extent), extent]);
    this.count = Math.max(this.count, lane + 1);
    return lane;
  }
}

function placeArcs(shown: Marked, pieces: Piece[], width: number, lanes: Lanes, captions: string[]): Arc[] {
  const anchors = new Map(pieces.filter(({ tag }) => tag !== undefined).map((piece) => [piece.index, piece]));
  const centre = ({ left, right }: Extent) => (left + right) / 2;
  const arcs = shown.relations.flatMap(({ head, tail }, index): Omit<Arc, "lane" | "middle">[] => {
    const [from, to] = [anchors.get(head), anchors.get(tail)];
    if (from && to && from.line === to.line) {
      // The ends stand a little apart, so that an arc that arrives does not hide one that leaves.
      const ends = { head: centre(from) - 5, tail: centre(to) + 5 };
      const [left, right] = [Math.min(ends.head, ends.tail), Math.max(ends.head, ends.tail)];
      return [{ index, line: from.line, left, right, ...ends }];
    }
    const forward = (shown.entities[head]?.start ?? 0) < (shown.entities[tail]?.start ?? 0);
    const open = (piece: Piece | undefined, end: "head" | "tail", x: number) => {
      const [left, right] = forward === (end === "head") ? [x, width] : [0, x];
      return piece ? [{ index, line: piece.line, left, right, [end]: x }] : [];
    };
    return [...open(from, "head", from ? centre(from) - 5 : 0), ...open(to, "tail", to ? centre(to) + 5 : 0)];
  });
  return arcs
    .sort((one, other) => one.right - one.left - (other.right - other.left))
    .map((arc) => {
      const half = captionWidth(captions[arc.index] ?? "") / 2;
      const middle = Math.min(Math.max(centre(arc), half), width - half);
      const [left, right] = [Math.min(arc.left, middle - half) - 3, Math.max(arc.right, middle + half) + 3];
      return { ...arc, middle, lane: lanes.take([{ line: arc.line, left, right }]) };
    });
}

/** It reads only lines and horizontal places, which do not change when the lines are then spread to make room. */
export function layOut(
  words: HTMLElement,
  text: Offsets,
  block: Stretch,
  shown: Marked,
  caption: (entity: Marked["entities"][number]) => string,
  relationCaption: (relation: Marked["relations"][number]) => string,
): Layout {
  const [origin, style] = [words.getBoundingClientRect(), getComputedStyle(words)];
  const [leading, backwards] = [Number.parseFloat(style.lineHeight), style.direction === "rtl"];
  // Tags have lanes of their own, so that a wide one does not push a neighbour's stroke away from its text.
  const [strokes, tags, arcs] = [new Lanes(), new Lanes(), new Lanes()];
  const pieces = shown.entities
    .flatMap((entity, index) => (overlaps(entity, block) ? [{ entity, index }] : []))
    .sort(({ entity: a }, { entity: b }) => a.end - a.start - (b.end - b.start))
    .flatMap(({ entity, index }) => {
      const own: Piece[] = [...rangeIn(words, text, entity).getClientRects()]
        .filter(({ width }) => width > 0)
        .map(({ left, right, top, bottom }) => {
          const line = Math.floor(((top + bottom) / 2 - origin.top) / leading);
          return { index, line, left: left - origin.left, right: right - origin.left, lane: 0 };
        });
      const [first, last] = [own[0], own.at(-1)];
      if (!first || !last) return [];
      const lane = strokes.take(own);
      if (entity.start >= block.start) {
        const width = captionWidth(caption(entity));
        first.tag = Math.max(Math.min(first.left, origin.width - width), 0);
        first.start = backwards ? first.right : first.left;
        first.tagLane = tags.take([{ line: first.line, left: first.tag, right: first.tag + width }], lane);
      }
      if (entity.end <= block.end) last.end = backwards ? last.left : last.right;
      return own.map((piece) => ({ ...piece, lane }));
    });
  return {
    pieces,
    arcs: placeArcs(shown, pieces, origin.width, arcs, shown.relations.map(relationCaption)),
    tagLanes: Math.max(strokes.count, tags.count),
    arcLanes: arcs.count,
  };
}
