/** Words for what the server names by a code. */

import type { Entity, Purpose, Task } from "../../api/types";
import { type Message, t } from "../../i18n";
import type { Marked } from "../state/difference";
import type { EditorState } from "../state/editorState";
import { misfit } from "../state/misfits";
import type { TaskState } from "../state/taskState";
import type { Captions } from "./layout";

const SOURCES: Record<string, Message> = { rules: "rules", model: "model", llm: "LLM", import: "import" };
const SIGNS = { added: "+", removed: "−", proposed: "?" };

export const REASONS: Record<string, Message> = {
  random: "Drawn at random",
  rare: "Picked because it may hold a rare label",
  doubtful: "Picked because the model is unsure of it",
};

export const PURPOSES: Record<Purpose, [title: Message, instruction: Message]> = {
  label: ["Labelling", "Select text, then press a label's key."],
  rework: ["Rework", "Your batch was returned. Go over your answer once more."],
  check: ["Spot check", "Correct what is wrong. Each change counts as an error."],
  adjudicate: ["Adjudication", "What the opinions share is marked. Settle each dispute with its number."],
  verify: ["One-span question", "Is this entity right? Y for yes, N for no, or fix it and submit."],
  backfill: [
    "Backfill",
    "A label is new. Confirm (Y) or reject (N) each suggestion, and add what is missing.",
  ],
  review: ["Review", "This answer was accepted. Look it over, and change it only where it is wrong."],
  correct: ["Correction", "This work is accepted. Your change counts once you submit it, and can be undone."],
  qualify: ["Qualification", "Label this hard case. You will see the right answer at once."],
};

/** What the person is doing: a document that a lead cannot change is only read. */
export function titleOf(task?: Task): Message {
  return task?.at_hand && task.locked ? "Reading" : PURPOSES[task?.purpose ?? "label"][0];
}

/** A suggestion's source and confidence. */
export function origin({ source = "model", confidence }: Entity): string {
  const known = SOURCES[source.split(":")[0] ?? ""];
  return (known ? t(known) : source) + (confidence === undefined ? "" : ` ${Math.round(confidence * 100)}%`);
}

/** What an entity's tag says. All that its look shows is said here too, for those who cannot tell colours apart.
 * A `brief` one leaves a suggestion's source to the side panel, as wide tags would stack. */
export function caption(
  editor: EditorState,
  state: TaskState,
  entity: Marked["entities"][number],
  brief = false,
): string {
  const words = [entity.label, ...editor.labels.unusual(entity, (guess) => state.unsure(guess))].join(" ");
  if (entity.change) return `${SIGNS[entity.change]} ${words}`;
  if (!state.suggested(entity)) return words;
  if (brief) return state.unsure(entity.confidence) ? `? ${words}` : words;
  return state.unsure(entity.confidence)
    ? `? ${words} · ${origin(entity)}`
    : `${words} · ${origin({ ...entity, confidence: undefined })}`;
}

function relationCaption(state: TaskState, relation: Marked["relations"][number]): string {
  if (relation.change) return `${SIGNS[relation.change]} ${relation.label}`;
  return state.suggestedRelation(relation) ? `${relation.label} · ${t("suggestion")}` : relation.label;
}

/** Characters between a relation's ends, beyond which it is drawn only for the entity in hand. */
const FAR = 120;
const LONGEST_NAME = 10;

/** What is drawn of the work, and with which words. What a submit would accept unseen is always drawn. */
export function captionsOf(editor: EditorState, state: TaskState, shown: Marked): Captions {
  const visible = ({ label }: { label: string }) => !state.hidden.includes(label);
  return {
    entity: (entity) => (visible(entity) ? caption(editor, state, entity, state.long) : null),
    relation(index, from) {
      const relation = shown.relations[index];
      const [head, tail] = [shown.entities[relation?.head ?? -1], shown.entities[relation?.tail ?? -1]];
      if (!relation || !head || !tail || ![relation, head, tail].every(visible)) return null;
      const words = relationCaption(state, relation);
      if (!from) return words;
      const { active } = state;
      const inHand =
        active &&
        (active.kind === "relation" ? [index] : [relation.head, relation.tail]).includes(active.index);
      const urgent = relation.change || state.suggestedRelation(relation) || misfit(state, relation);
      if (Math.abs(head.start - tail.start) > FAR && !inHand && !urgent) return null;
      const other = [...state.wording(from === "head" ? tail : head)];
      const name = other.slice(0, LONGEST_NAME).join("") + (other.length > LONGEST_NAME ? "…" : "");
      return from === "head" ? `${words} → ${name}` : `${name} → ${words}`;
    },
  };
}

export const WITHOUT_SUGGESTIONS = {
  dev: "No model suggests anything here, as models are scored on this text.",
  blind: "There are no suggestions, as your answer will be compared with another person's.",
} as const;
