/** What a submit still lacks. The server refuses the same; this says so sooner, and shows where. */
import { t } from "../../i18n";
import { placeOf } from "./answers";
import type { Labels } from "./labels";
import type { TaskState } from "./taskState";

/** Names the first required category or attribute that is missing, and picks its entity. */
export function pointAtMissing(state: TaskState, labels: Labels): boolean {
  const { task, work, origin } = state;
  for (const group of task.required_groups ?? []) {
    const members = labels.groups.get(group) ?? [];
    if (!members.length || members.some(({ name }) => work.categories?.includes(name))) continue;
    state.message = group ? t("Choose a category for {group}.", { group }) : t("Choose a category.");
    return true;
  }
  if (task.purpose === "verify") return false;
  for (const [index, entity] of work.entities.entries()) {
    const old = origin.entities[placeOf(origin, entity)];
    const lacking = labels.named(entity.label)?.attributes.find(({ name, required }) => {
      const cameWithout = old && !state.suggested(old) && !old.attributes?.[name];
      return required && !entity.attributes?.[name] && !cameWithout;
    });
    if (!lacking) continue;
    state.pick(index);
    state.message = t("“{text}” needs a value for {name}.", {
      text: state.wording(entity),
      name: lacking.name,
    });
    return true;
  }
  return false;
}
