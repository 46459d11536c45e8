/** How large the text is drawn, and how much room its marks get. */
import type { Message } from "../../i18n";

/** In pixels. */
export interface Density {
  title: Message;
  font: number;
  /** The height of an entity's tint. */
  text: number;
  tagLane: number;
  arcLane: number;
  gap: number;
  /** The lanes that every line has from the start, so that its first mark moves nothing. */
  spare: number;
}

export const DENSITIES: Record<string, Density> = {
  large: { title: "Large and airy", font: 24, text: 34, tagLane: 25, arcLane: 21, gap: 9, spare: 1 },
  medium: { title: "Medium", font: 20, text: 28, tagLane: 22, arcLane: 20, gap: 8, spare: 0 },
  small: { title: "Small and dense", font: 16, text: 22, tagLane: 19, arcLane: 19, gap: 4, spare: 0 },
};

/** A text of more characters or lines is drawn densely, and gets a list of its marks. */
const SHORT = { characters: 250, lines: 6 };
const STORED = "quandian-density";

export function isLong(text: string): boolean {
  return text.length > SHORT.characters || text.split("\n").length > SHORT.lines;
}

export function densityOf(chosen: string, long: boolean): Density {
  return (DENSITIES[chosen] ?? DENSITIES[long ? "small" : "large"]) as Density;
}

/** The name that this browser has stored, or none to go by the text's length. */
export function storedDensity(): string {
  try {
    return localStorage.getItem(STORED) ?? "";
  } catch {
    return "";
  }
}

export function storeDensity(name: string) {
  try {
    localStorage.setItem(STORED, name);
  } catch {
    // It then lasts as long as the page.
  }
}
