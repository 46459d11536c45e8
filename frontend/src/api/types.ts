import type { Stretch } from "../text/stretch";

export interface Entity extends Stretch {
  label: string;
  source?: string;
  confidence?: number;
  attributes?: Record<string, string>;
}

export interface Relation {
  head: number;
  tail: number;
  label: string;
}

export interface Answer {
  entities: Entity[];
  relations: Relation[];
}

export interface Task extends Answer {
  id: number;
  purpose: "label" | "rework" | "check" | "adjudicate";
  document: { id: number; text: string };
  opinions?: Answer[];
}

export interface Label {
  name: string;
  color: string;
  key: string;
  description: string;
}

export interface Config {
  api: string;
  project: number;
  csrf: string;
  labels: Label[];
  allowOverlaps: boolean;
}
