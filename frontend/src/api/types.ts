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

/** A checker's words on one correction. */
export interface Note extends Stretch {
  relation?: boolean;
  /** A relation's other end. */
  tail?: Stretch;
  reason?: string;
  comment?: string;
  guideline_fault?: boolean;
}

/** Everything that a draft holds and a submit sends. */
export interface Work extends Answer {
  wordings?: { text: string; label: string }[];
  notes?: Note[];
  hard_case?: { note: string };
}

interface Votes {
  votes: number;
  proposed: boolean;
}

export type Purpose =
  "label" | "rework" | "check" | "adjudicate" | "verify" | "backfill" | "review" | "qualify";

export interface Task extends Answer {
  id: number;
  purpose: Purpose;
  reason: string;
  document: { id: number; text: string; meta: Record<string, unknown>; before?: string; after?: string };
  blind: boolean;
  draft: Work | null;
  version: number;
  stamp: string;
  questions?: (Stretch & { text: string; answer: string })[];
  done?: boolean;
  locked?: boolean;
  correction?: Answer;
  /** In rework: a blind opinion that differed. */
  second_opinion?: Answer;
  /** In a backfill: the only labels that it may change. */
  editable_labels?: string[];
  without_suggestions: "dev" | "blind" | null;
  reasons?: { code: string; title: string }[];
  disputes?: (Stretch & { options: (Votes & { entities: Entity[] })[] })[];
  relation_disputes?: (Votes & { head: Entity; tail: Entity; label: string })[];
  may_be_hard_case?: boolean;
  doubts?: Entity[];
  qualification?: { done: number; total: number };
}

export interface Feedback extends Answer {
  right: boolean;
  note: string;
  passed: boolean | null;
}

export interface Reply {
  next: Task | null;
  feedback?: Feedback;
}

export interface Attribute {
  name: string;
  choices: string[];
  default: string;
  key: string;
}

export interface Label {
  id: number;
  name: string;
  kind: "entity" | "relation";
  color: string;
  key: string;
  description: string;
  examples: string;
  group: string;
  initials: string;
  attributes: Attribute[];
  heads: string[];
  tails: string[];
}

export interface Progress {
  empty: { code: string; message: string } | null;
  done: number;
  left: number;
  corrected: number;
  parked: number;
}

export interface Guideline {
  version: number;
  html: string;
  changes_html: string | null;
  hard_cases: { text: string; entities: Entity[]; note: string }[];
}

export interface Precedents {
  labels: { label: string; count: number }[];
  unlabelled: number;
}

export interface OwnWork {
  id: number;
  text: string;
  corrected: boolean;
}

export interface Config {
  api: string;
  project: number;
  user: number;
  solo: boolean;
  csrf: string;
  csrfCookie: string;
  login: string;
  questions: string;
  /** Where a lead goes from an empty queue, by the code of its cause. */
  waysOn: Record<string, { url: string; title: string }>;
  labels: Label[];
  stamp: string;
  allowOverlaps: boolean;
  band: [number, number];
}
