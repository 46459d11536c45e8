/** The height of each line of a block: the same leading for all, and extra room only where marks need it. */
import type { Density } from "../state/density";

/** For each line that has any: its lanes of tags below, and of arcs above. */
export interface Needs {
  tags: number[];
  arcs: number[];
  /** The lines that hold nothing, and are not the block's last. */
  empty: number[];
}

export class Rows {
  readonly leading: number;
  /** From the top of a line to the top of its text. */
  readonly above: number;
  /** The extra room before each line. The last entry may lie after the block's last line. */
  readonly gaps: number[] = [];
  private readonly tops: number[] = [];

  constructor(
    readonly density: Density,
    private readonly withArcs: boolean,
    private readonly needs: Needs = { tags: [], arcs: [], empty: [] },
  ) {
    const { text, tagLane, arcLane, gap, spare } = density;
    const spareArcs = withArcs ? spare : 0;
    this.above = spareArcs * arcLane + gap;
    this.leading = this.above + text + spare * tagLane;
    const beyond = (lanes = 0, given: number) => Math.max(lanes - given, 0);
    let owed = 0;
    for (let line = 0; owed || line <= Math.max(needs.tags.length, needs.arcs.length); line++) {
      owed += beyond(needs.tags[line - 1], spare) * tagLane + beyond(needs.arcs[line], spareArcs) * arcLane;
      // An empty line is room itself. Nor would a gap hold it down: having no width, it fits beside any float.
      const room = needs.empty.includes(line) ? 0 : owed;
      owed = Math.max(owed - room - this.leading, 0);
      this.gaps.push(room);
      this.tops.push((line ? this.top(line - 1) + this.leading : 0) + room);
    }
  }

  top(line: number): number {
    const known = Math.min(line, this.tops.length - 1);
    return (this.tops[known] ?? 0) + (line - known) * this.leading;
  }

  lineAt(y: number): number {
    let line = 0;
    while (this.top(line + 1) <= y) line += 1;
    return line;
  }

  /** Lanes are never given back, so that the text does not jump to and fro under the mouse. */
  grownTo({ tags, arcs, empty }: Needs): Rows {
    const most = (one: number[], other: number[]) =>
      Array.from({ length: Math.max(one.length, other.length) }, (_each, at) =>
        Math.max(one[at] ?? 0, other[at] ?? 0),
      );
    return new Rows(this.density, this.withArcs, {
      tags: most(this.needs.tags, tags),
      arcs: most(this.needs.arcs, arcs),
      empty,
    });
  }
}
