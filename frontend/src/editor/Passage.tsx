/** The document's text, block by block, with its neighbours and the caret. */
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { t } from "../i18n";
import { blocks } from "../text/blocks";
import { placeOf, replaced, sameRelation } from "./answers";
import { Block } from "./Block";
import type { Desk } from "./desk";
import { difference, type Marked } from "./difference";
import { type Drag, hover, onMouseDown, pickAt } from "./pointer";
import { caretBox, reveal } from "./selection";
import type { Sheet } from "./sheet";

/** The work, with what is only shown laid over it: a correction, a dispute's options, or an edge being dragged. */
function toShow(desk: Desk, sheet: Sheet, drag: Drag): Marked {
  const { work } = sheet;
  const right = desk.feedback ?? sheet.task.correction;
  if (right)
    return difference(work, { ...right, entities: right.entities.map((e) => desk.labels.completed(e)) });
  const dragged = drag && "index" in drag && work.entities[drag.index];
  if (dragged) return replaced(work, drag.index, { ...dragged, ...drag.stretch });
  const options = sheet.disputes[sheet.dispute]?.options ?? [];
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

/** The blocks that are in or near the window, and the passage's width. */
function useWindow(passage: { current: HTMLElement | null }, count: number) {
  const [near, setNear] = useState(() => new Set([0]));
  const [width, setWidth] = useState(0);
  useEffect(() => {
    const element = passage.current as HTMLElement;
    const all = [...element.querySelectorAll(".block")];
    const seen = new Set<number>();
    const scrolling = new IntersectionObserver(
      (entries) => {
        for (const { target, isIntersecting } of entries)
          seen[isIntersecting ? "add" : "delete"](all.indexOf(target));
        setNear(new Set(seen));
      },
      { rootMargin: "500px" },
    );
    if (count > 1) for (const block of all) scrolling.observe(block);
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
function Caret({ sheet }: { sheet: Sheet }) {
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const caret = element.current as HTMLElement;
    const box = !sheet.active && getSelection()?.isCollapsed && caretBox();
    const origin = (caret.parentElement as HTMLElement).getBoundingClientRect();
    caret.hidden = !box;
    if (box)
      caret.style.translate = `${box.left - origin.left}px ${(box.top + box.bottom) / 2 - origin.top}px`;
  });
  return <div class="caret" hidden ref={element} />;
}

export function Passage({ desk, sheet }: { desk: Desk; sheet: Sheet }) {
  const passage = useRef<HTMLDivElement>(null);
  const all = useMemo(() => blocks(sheet.text), [sheet]);
  const { near, width } = useWindow(passage, all.length);
  const [drag, setDrag] = useState<Drag>(null);
  const shown = useMemo(() => toShow(desk, sheet, drag), [sheet.work, sheet.taken, desk.feedback, drag]);
  const { before, after } = sheet.task.document;

  useLayoutEffect(() => scrollTo(0, 0), []);
  const { active, dispute } = sheet;
  useLayoutEffect(() => {
    const index = active?.kind === "relation" ? sheet.work.relations[active.index]?.head : active?.index;
    const place = active ? sheet.work.entities[index ?? -1] : sheet.disputes[dispute];
    // What was just selected or clicked is in view already, even if it starts out of it.
    if (place && !caretBox()) reveal(sheet.text, place.start);
  }, [active?.kind, active?.index, dispute]);

  function onContextMenu(event: MouseEvent) {
    const pick = pickAt(sheet, event);
    if (!pick) return;
    event.preventDefault();
    sheet.remove(pick);
    desk.redraw();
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
        class={desk.pen ? "passage with-pen" : "passage"}
        style={{ "--pen": desk.labels.named(desk.pen)?.color }}
        ref={passage}
        onMouseDown={(event) => onMouseDown(desk, sheet, event, setDrag)}
        onPointerMove={(event) => hover(desk, sheet, event)}
        onPointerLeave={(event) => hover(desk, sheet, event)}
        onContextMenu={onContextMenu}
      >
        {all.map((block, at) => (
          <Block key={block.start} {...{ desk, sheet, block, shown, width }} near={near.has(at)} />
        ))}
        <Caret sheet={sheet} />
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
