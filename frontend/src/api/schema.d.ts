/** Generated from the API's schema by `npm run types`. Do not edit. */

export type ApiAnswer = Reply | LabelJson | QueueProgress | CodeOffers | GuidelineJson | Precedents | OwnWork;

export interface Reply {
  next: TaskJson | null;
  feedback?: MarkedAnswer;
}
export interface TaskJson {
  entities: EntityJson[];
  relations: RelationJson[];
  categories?: string[];
  category_confidence?: {
    [k: string]: number;
  };
  reasons?: Reason[];
  opinions?: AnswerJson[];
  disputes?: EntityDispute[];
  relation_disputes?: RelationDispute[];
  category_disputes?: CategoryDispute[];
  may_be_hard_case?: boolean;
  doubts?: EntityJson[];
  qualification?: TaskCounts;
  second_opinion?: AnswerJson;
  hints?: Hint[];
  disagreements?: Disagreement[];
  suggested_categories?: string[];
  editable_labels?: string[];
  status?: string;
  withheld?: boolean;
  may_undo?: boolean;
  id: number;
  purpose: "label" | "rework" | "check" | "adjudicate" | "verify" | "backfill" | "review" | "qualify" | "correct";
  batch: number | null;
  reason: string;
  document: TaskDocument;
  blind: boolean;
  shares_wordings: boolean;
  without_suggestions: "dev" | "blind" | null;
  draft: Work | null;
  version: number;
  stamp: string;
  required_groups?: string[];
  at_hand?: boolean;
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
  attribute_confidence?: {
    [k: string]: number;
  };
  confidence?: number;
  source?: string;
  text?: string;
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
  categories?: string[];
  category_confidence?: {
    [k: string]: number;
  };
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
export interface CategoryDispute {
  label: string;
  votes: number;
}
export interface TaskCounts {
  done: number;
  total: number;
}
/**
 * A place to look at in rework. `label` is what a checker gave its wording elsewhere, or what the model says.
 */
export interface Hint {
  start: number;
  end: number;
  label: string | null;
  why: "corrected" | "model";
}
/**
 * A stretch that the model and the language model read in different ways.
 */
export interface Disagreement {
  start: number;
  end: number;
  model: EntityJson[];
  llm: EntityJson[];
}
export interface TaskDocument {
  id: number;
  text: string;
  meta: {
    [k: string]: unknown;
  };
  before?: string | null;
  after?: string | null;
  layout?: LayoutPart[];
}
export interface LayoutPart {
  start: number;
  end: number;
  kind: "heading" | "item" | "row";
  level?: number;
}
/**
 * Everything that a draft holds.
 */
export interface Work {
  entities: EntityJson[];
  relations: RelationJson[];
  categories?: string[];
  category_confidence?: {
    [k: string]: number;
  };
  wordings?: SharedWording[];
  notes?: CheckNote[];
  hard_case?: HardCaseNote;
  confirmed_relations?: string[];
  suggested_categories?: string[];
}
export interface SharedWording {
  text: string;
  label: string;
}
/**
 * A checker's words on one correction: of a stretch, or of a `category`. A relation's stretch is its head.
 */
export interface CheckNote {
  start?: number;
  end?: number;
  category?: string;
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
  categories?: string[];
  category_confidence?: {
    [k: string]: number;
  };
  done: number;
  total: number;
  right: boolean;
  text: string;
  note: string;
  f1: number | null;
  passed: boolean | null;
}
export interface LabelJson {
  name: string;
  kind: "entity" | "relation" | "category";
  key: string;
  color: string;
  description: string;
  group: string;
  multiple: boolean;
  required: boolean;
  examples: string;
  attributes: Attribute[];
  heads: string[];
  tails: string[];
  id: number;
  initials: string;
}
export interface Attribute {
  name: string;
  kind: "choice" | "text" | "code";
  choices: string[];
  default: string;
  required: boolean;
  key: string;
}
export interface QueueProgress {
  empty: EmptyQueue | null;
  done: number;
  left: number;
  kinds: {
    [k: string]: number;
  };
  replies: LeadsReply[];
  corrected: number;
  unsent: number;
  parked: number;
}
export interface EmptyQueue {
  code: string;
  message: string;
}
/**
 * To a question whose task does not come back.
 */
export interface LeadsReply {
  id: number;
  text: string;
  answer: string;
  outcome: "labelled" | "excluded";
}
export interface CodeOffers {
  results: CodeOffer[];
  listed: boolean;
}
export interface CodeOffer {
  code: string;
  name: string;
  source: "accepted" | "dictionary" | "similar" | "typed";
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
  categories?: string[];
  category_confidence?: {
    [k: string]: number;
  };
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
  time: string;
  labels: LabelCount[];
  corrected: boolean;
  unsent: boolean;
}
