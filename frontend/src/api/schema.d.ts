/** Generated from the API's schema by `npm run types`. Do not edit. */

export type ApiAnswer = Reply | LabelJson | Progress | GuidelineJson | Precedents | OwnWork;

export interface Reply {
  next: TaskJson | null;
  feedback?: MarkedAnswer;
}
export interface TaskJson {
  entities: EntityJson[];
  relations: RelationJson[];
  reasons?: Reason[];
  opinions?: AnswerJson[];
  disputes?: EntityDispute[];
  relation_disputes?: RelationDispute[];
  may_be_hard_case?: boolean;
  doubts?: EntityJson[];
  qualification?: TaskCounts;
  second_opinion?: AnswerJson;
  editable_labels?: string[];
  id: number;
  purpose: "label" | "rework" | "check" | "adjudicate" | "verify" | "backfill" | "review" | "qualify";
  batch: number | null;
  reason: string;
  document: TaskDocument;
  blind: boolean;
  shares_wordings: boolean;
  without_suggestions: ("dev" | "blind") | null;
  draft: Work | null;
  version: number;
  stamp: string;
  questions?: AnsweredQuestion[];
  done?: boolean;
  locked?: boolean;
  correction?: AnswerJson;
}
export interface EntityJson {
  start: number;
  end: number;
  label: string;
  attributes?: {
    [k: string]: string;
  };
  confidence?: number;
  source?: string;
}
export interface RelationJson {
  head: number;
  tail: number;
  label: string;
  confidence?: number;
}
export interface Reason {
  code: string;
  title: string;
}
export interface AnswerJson {
  entities: EntityJson[];
  relations: RelationJson[];
}
export interface EntityDispute {
  start: number;
  end: number;
  options: DisputeOption[];
}
export interface DisputeOption {
  votes: number;
  proposed: boolean;
  entities: EntityJson[];
}
export interface RelationDispute {
  votes: number;
  proposed: boolean;
  head: EntityJson;
  tail: EntityJson;
  label: string;
}
export interface TaskCounts {
  done: number;
  total: number;
}
export interface TaskDocument {
  id: number;
  text: string;
  meta: {
    [k: string]: unknown;
  };
  before?: string | null;
  after?: string | null;
}
/**
 * Everything that a draft holds.
 */
export interface Work {
  entities: EntityJson[];
  relations: RelationJson[];
  wordings?: SharedWording[];
  notes?: CheckNote[];
  hard_case?: HardCaseNote;
  confirmed_relations?: string[];
}
export interface SharedWording {
  text: string;
  label: string;
}
/**
 * A checker's words on one correction. On a relation, `start` and `end` are its head's.
 */
export interface CheckNote {
  start: number;
  end: number;
  relation?: boolean;
  tail?: Stretch;
  reason?: string;
  comment?: string;
  guideline_fault?: boolean;
}
export interface Stretch {
  start: number;
  end: number;
}
export interface HardCaseNote {
  note: string;
}
export interface AnsweredQuestion {
  start: number;
  end: number;
  text: string;
  answer: string;
}
export interface MarkedAnswer {
  entities: EntityJson[];
  relations: RelationJson[];
  done: number;
  total: number;
  right: boolean;
  text: string;
  note: string;
  f1: number | null;
  passed: boolean | null;
}
export interface LabelJson {
  id: number;
  name: string;
  kind: "entity" | "relation";
  key: string;
  color: string;
  description: string;
  group: string;
  examples: string;
  attributes: Attribute[];
  heads: string[];
  tails: string[];
  initials: string;
}
export interface Attribute {
  name: string;
  choices: string[];
  default: string;
  key: string;
}
export interface Progress {
  empty: EmptyQueue | null;
  done: number;
  left: number;
  corrected: number;
  unsent: number;
  parked: number;
}
export interface EmptyQueue {
  code: string;
  message: string;
}
export interface GuidelineJson {
  version: number;
  text: string;
  html: string;
  changes_html: string | null;
  hard_cases: HardCaseJson[];
}
export interface HardCaseJson {
  entities: EntityJson[];
  relations: RelationJson[];
  id: number;
  document: number;
  text: string;
  note: string;
}
export interface Precedents {
  hidden: boolean;
  labels: LabelCount[];
  unlabelled: number;
}
export interface LabelCount {
  label: string;
  count: number;
}
export interface OwnWork {
  id: number;
  purpose: string;
  text: string;
  corrected: boolean;
  unsent: boolean;
}
