/** The document's text, block by block, with its neighbours and the caret. */
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { t } from "../../i18n";
import { blocks, inRows, type TextBlock } from "../../text/blocks";
import { type Drag, hover, onMouseDown, pickAt } from "../input/pointer";
import { caretBox, inView, reveal } from "../input/selection";
import { placeOf, replaced, sameRelation } from "../state/answers";
import { densityOf } from "../state/density";
import { difference, type Marked } from "../state/difference";
import type { EditorState } from "../state/editorState";
import type { TaskState } from "../state/taskState";
import { Block } from "./Block";

/** The work, with what is only shown laid over it: a correction, a dispute's options, or an edge being dragged. */
function toShow(editor: EditorState, state: TaskState, drag: Drag): Marked {
  const { work } = state;
  const right = editor.feedback ?? state.task.correction;
  if (right)
    return difference(work, { ...right, entities: right.entities.map((e) => editor.labels.completed(e)) });
  const dragged = drag && "index" in drag && work.entities[drag.index];
  if (dragged) return replaced(work, drag.index, { ...dragged, ...drag.stretch });
  const options = state.disputes[state.dispute]?.options ?? [];
  const ghosts = options
    .flatMap(({ entities }) => entities)
    .filter((e) => placeOf(work, e) < 0)
    .map((e) => ({ ...e, change: "proposed" as const }));
  const shown = ghosts.length ? { ...work, entities: [...work.entities, ...ghosts] } : work;
  const { relation: label, entities: [head, tail] = [] } = options[0] ?? {};
  if (!label || !head || !tail) return shown;
  const link = { head: placeOf(shown, head), tail: placeOf(shown, tail), label };
  if (work.relations.some((other) => sameRelation(other, link))) return shown;
  return { ...shown, relations: [...work.relations, { ...link, change: "proposed" }] };
}

/** The starts of the blocks that are in or near the window, and the passage's width. */
function useWindow(passage: { current: HTMLElement | null }, all: TextBlock[]) {
  const [near, setNear] = useState(() => new Set([0]));
  const [width, setWidth] = useState(0);
  useEffect(() => {
    const element = passage.current as HTMLElement;
    const starts = new Map(
      [...element.querySelectorAll(".block")].map((each, at) => [each, all[at]?.start ?? 0]),
    );
    const seen = new Set<number>();
    const scrolling = new IntersectionObserver(
      (entries) => {
        for (const { target, isIntersecting } of entries)
          seen[isIntersecting ? "add" : "delete"](starts.get(target) ?? 0);
        setNear(new Set(seen));
      },
      { rootMargin: "500px" },
    );
    if (all.length > 1) for (const block of starts.keys()) scrolling.observe(block);
    const resizing = new ResizeObserver(() => setWidth(element.clientWidth));
    resizing.observe(element);
    return () => {
      scrolling.disconnect();
      resizing.disconnect();
    };
  }, []);
  return { near, width };
}

/** Browsers draw no caret in text that cannot be typed in. */
function Caret({ state }: { state: TaskState }) {
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const caret = element.current as HTMLElement;
    const box = !state.active && getSelection()?.isCollapsed && caretBox();
    const origin = (caret.parentElement as HTMLElement).getBoundingClientRect();
    caret.hidden = !box;
    if (box)
      caret.style.translate = `${box.left - origin.left}px ${(box.top + box.bottom) / 2 - origin.top}px`;
  });
  return <div class="caret" hidden ref={element} />;
}

export function Passage({ editor, state }: { editor: EditorState; state: TaskState }) {
  const passage = useRef<HTMLDivElement>(null);
  const all = useMemo(() => blocks(state.text, state.task.document.layout), [state]);
  const lines = useMemo(() => inRows(all), [all]);
  const { near, width } = useWindow(passage, all);
  const [drag, setDrag] = useState<Drag>(null);
  const shown = useMemo(() => toShow(editor, state, drag), [state.work, state.taken, editor.feedback, drag]);
  const density = densityOf(editor.density, state.long);
  const { before, after } = state.task.document;

  useLayoutEffect(() => scrollTo(0, 0), []);
  const { active, dispute } = state;
  useLayoutEffect(() => {
    const relation = active?.kind === "relation" ? state.work.relations[active.index] : undefined;
    const ends = relation ? [relation.head, relation.tail] : [active?.index ?? -1];
    const places = active ? ends.map((end) => state.work.entities[end]) : [state.disputes[dispute]];
    // What was just selected or clicked is in view already, even if it starts out of it.
    const seen =
      caretBox() || active?.clicked || places.some((place) => place && inView(state.text, place.start));
    if (places[0] && !seen) reveal(state.text, places[0].start);
  }, [active?.kind, active?.index, dispute]);

  const draw = (block: TextBlock) => (
    <Block
      key={block.start}
      {...{ editor, state, block, shown, width, density }}
      near={near.has(block.start)}
    />
  );

  function onContextMenu(event: MouseEvent) {
    const pick = pickAt(state, event);
    if (!pick) return;
    event.preventDefault();
    state.remove(pick);
    editor.redraw();
  }

  return (
    <section class="paper" aria-label={t("Document")}>
      {before && (
        <p class="neighbour" dir="auto">
          …{before}
        </p>
      )}
      {/* biome-ignore lint/a11y/noStaticElementInteractions: keys.ts does all of this from the keyboard */}
      <div
        class={editor.pen ? "passage with-pen" : "passage"}
        style={{
          "--pen": editor.labels.named(editor.pen)?.color,
          "--text": `${density.text}px`,
          "--lane": `${density.tagLane}px`,
          fontSize: `${density.font}px`,
        }}
        ref={passage}
        onMouseDown={(event) => onMouseDown(editor, state, event, setDrag)}
        onPointerMove={(event) => hover(editor, state, event)}
        onPointerLeave={(event) => hover(editor, state, event)}
        onContextMenu={onContextMenu}
      >
        {lines.map((line) =>
          "cells" in line ? (
            <div
              key={line.cells[0]?.start}
              class="table-row"
              style={{ gridTemplateColumns: line.columns.map((share) => `minmax(0, ${share}fr)`).join(" ") }}
            >
              {line.cells.map(draw)}
            </div>
          ) : (
            draw(line)
          ),
        )}
        <Caret state={state} />
      </div>
      {after && (
        <p class="neighbour" dir="auto">
          {after}…
        </p>
      )}
      {drag && "from" in drag && (
        <svg class="thread" aria-hidden="true">
          <line x1={drag.from.x} y1={drag.from.y} x2={drag.to.x} y2={drag.to.y} />
        </svg>
      )}
    </section>
  );
}
