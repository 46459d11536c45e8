/** One task: its text, its labels and their keys. */
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Answer, Config, Entity, Task } from "../api/types";
import { type Message, t } from "../i18n";
import { Offsets } from "../text/offsets";
import { overlaps } from "../text/stretch";
import { relabelled, same, withEntity, withoutEntity } from "./answers";
import { Passage, selectionIn } from "./Passage";

const INSTRUCTIONS: Record<Task["purpose"], Message> = {
  label: "Select text, then press a label's key.",
  rework: "Your batch was returned. Go over your answer once more.",
  check: "Spot check: correct what is wrong. Each change counts as an error.",
  adjudicate: "Adjudication: what both opinions share is marked. Pick the rest.",
};

interface Props {
  task: Task;
  config: Config;
  onSubmit: (answer: Answer) => void;
}

export function Editor({ task, config, onSubmit }: Props) {
  const text = useMemo(() => new Offsets(task.document.text), [task]);
  const [answer, setAnswer] = useState<Answer>({ entities: task.entities, relations: task.relations });
  const [active, setActive] = useState<number | null>(null);
  const [problem, setProblem] = useState("");
  const element = useRef<HTMLDivElement>(null);

  function add(entity: Entity) {
    const clash = !config.allowOverlaps && answer.entities.some((other) => overlaps(other, entity));
    setProblem(clash ? t("This project does not allow overlapping entities.") : "");
    if (!clash) setAnswer(withEntity(answer, entity));
    setActive(null);
  }

  function remove(index: number | null) {
    if (index !== null) setAnswer(withoutEntity(answer, index));
    setActive(null);
  }

  function apply(label: string) {
    const selected = element.current && selectionIn(element.current, text);
    if (selected) add({ ...selected, label });
    else if (active !== null) setAnswer(relabelled(answer, active, label));
    getSelection()?.removeAllRanges();
  }

  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent) {
      if (event.isComposing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
      const label = config.labels.find(({ key }) => key === event.key.toLowerCase());
      if (label) apply(label.name);
      else if (event.key === "Delete" || event.key === "Backspace") remove(active);
      else if (event.key === "Enter" && !(event.target as HTMLElement).closest("header")) onSubmit(answer);
      else return;
      event.preventDefault();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });

  const place = (entity: Entity) => answer.entities.findIndex((other) => same(other, entity));
  const disputed = (opinion: Answer) =>
    opinion.entities.filter((e) => !task.entities.some((agreed) => same(agreed, e)));
  return (
    <div class="editor" data-task={task.id} data-purpose={task.purpose}>
      <div class="labels" role="toolbar" aria-label={t("Labels")}>
        {config.labels.map((label) => (
          <button
            key={label.name}
            type="button"
            title={label.description}
            style={{ "--label": label.color }}
            onMouseDown={(event) => event.preventDefault() /* keeps the selection */}
            onClick={() => apply(label.name)}
          >
            {label.name} {label.key && <kbd>{label.key}</kbd>}
          </button>
        ))}
      </div>
      <div class="card">
        <Passage
          text={text}
          element={element}
          entities={answer.entities}
          suggested={task.purpose === "label"}
          labels={config.labels}
          active={active}
          onPick={setActive}
        />
      </div>
      {task.opinions?.map((opinion, index) => (
        <p key={index} class="opinion">
          {t("Opinion {number}", { number: index + 1 })}
          {disputed(opinion).map((entity) => (
            <button
              key={JSON.stringify(entity)}
              type="button"
              aria-pressed={place(entity) >= 0}
              onClick={() => (place(entity) < 0 ? add(entity) : remove(place(entity)))}
            >
              {text.slice(entity.start, entity.end)} · {entity.label}
            </button>
          ))}
        </p>
      ))}
      <div class="heading">
        <p class={problem ? "problem" : "hint"}>{problem || t(INSTRUCTIONS[task.purpose])}</p>
        <button type="button" disabled={active === null} onClick={() => remove(active)}>
          {t("Delete")} <kbd>⌫</kbd>
        </button>
        <button type="button" class="primary" onClick={() => onSubmit(answer)}>
          {t("Submit")} <kbd>↵</kbd>
        </button>
      </div>
    </div>
  );
}
