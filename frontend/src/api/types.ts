/** The API's types under the editor's names, and what the page hands to the editor. */
import type { LabelJson, TaskJson } from "./schema";

export type {
  AnswerJson as Answer,
  Attribute,
  CheckNote as Note,
  CodeOffers,
  EntityJson as Entity,
  GuidelineJson as Guideline,
  LabelJson as Label,
  LayoutPart,
  MarkedAnswer as Feedback,
  OwnWork,
  Precedents,
  QueueProgress as Progress,
  RelationJson as Relation,
  Reply,
  TaskJson as Task,
  Work,
} from "./schema";

export type Purpose = TaskJson["purpose"];

export interface Config {
  api: string;
  project: number;
  user: number;
  solo: boolean;
  csrf: string;
  csrfCookie: string;
  login: string;
  questions: string;
  /** The list from which a lead opens documents. */
  documents: string;
  /** Where a lead goes from an empty queue, by the code of its cause. */
  waysOn: Record<string, { url: string; title: string }>;
  labels: LabelJson[];
  stamp: string;
  allowOverlaps: boolean;
  band: [number, number];
}
