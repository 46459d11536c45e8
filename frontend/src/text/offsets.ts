/** The server counts code points and the DOM counts UTF-16 units. This is the one place that converts. */
export class Offsets {
  /** The unit at which each code point starts, and then the text's length. */
  private readonly units: number[] = [0];

  constructor(readonly text: string) {
    let at = 0;
    for (const character of text) {
      at += character.length;
      this.units.push(at);
    }
  }

  get length(): number {
    return this.units.length - 1;
  }

  toUnit(point: number): number {
    return this.units[point] ?? this.text.length;
  }

  /** A unit in the middle of a surrogate pair belongs to the code point that it is part of. */
  toPoint(unit: number): number {
    let [low, high] = [0, this.length];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.toUnit(middle) <= unit) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  slice(start: number, end: number): string {
    return this.text.slice(this.toUnit(start), this.toUnit(end));
  }
}
