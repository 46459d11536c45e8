/** The text is one untouched node, so that offsets hold. Entities are painted over it. */
import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Entity, Label } from "../api/types";
import type { Offsets } from "../text/offsets";
import { type Stretch, trimmed } from "../text/stretch";

export function selectionIn(element: HTMLElement, text: Offsets): Stretch | null {
  const [selection, node] = [getSelection(), element.firstChild];
  if (!node || !selection?.rangeCount || !selection.getRangeAt(0).intersectsNode(node)) return null;
  const range = selection.getRangeAt(0);
  const start = range.startContainer === node ? text.toPoint(range.startOffset) : 0;
  const end = range.endContainer === node ? text.toPoint(range.endOffset) : text.length;
  return trimmed(text, { start, end });
}

function measure(element: HTMLElement, text: Offsets, { start, end }: Stretch): DOMRect[] {
  const [range, node, origin] = [new Range(), element.firstChild as Node, element.getBoundingClientRect()];
  range.setStart(node, text.toUnit(start));
  range.setEnd(node, text.toUnit(end));
  return [...range.getClientRects()].map(
    (r) => new DOMRect(r.x - origin.x, r.y - origin.y, r.width, r.height),
  );
}

interface Props {
  text: Offsets;
  element: RefObject<HTMLDivElement | null>;
  entities: Entity[];
  suggested: boolean;
  labels: Label[];
  active: number | null;
  onPick: (index: number | null) => void;
}

export function Passage({ text, element, entities, suggested, labels, active, onPick }: Props) {
  const [boxes, setBoxes] = useState<DOMRect[][]>([]);

  useLayoutEffect(() => {
    const shown = element.current as HTMLElement;
    const observer = new ResizeObserver(() =>
      setBoxes(entities.map((entity) => measure(shown, text, entity))),
    );
    observer.observe(shown);
    return () => observer.disconnect();
  }, [entities, text, element]);

  function onPointerUp({ offsetX: x, offsetY: y }: PointerEvent) {
    const hit = boxes.findLastIndex((rects) =>
      rects.some((r) => r.left <= x && x <= r.right && r.top <= y && y <= r.bottom),
    );
    onPick(hit >= 0 && getSelection()?.isCollapsed ? hit : null);
  }

  return (
    <div class="passage">
      <div class="words" dir="auto" ref={element} onPointerUp={onPointerUp}>
        {text.text}
      </div>
      {entities.map((entity, index) => (
        <div
          key={index}
          class={`entity${suggested && entity.source ? " suggested" : ""}${index === active ? " active" : ""}`}
          style={{ "--label": labels.find(({ name }) => name === entity.label)?.color }}
        >
          {boxes[index]?.map(({ x, y, width, height }, line) => (
            <span
              key={line}
              style={{ left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` }}
            >
              {line === 0 && (
                <button type="button" onClick={() => onPick(index)}>
                  {entity.label}
                </button>
              )}
            </span>
          ))}
        </div>
      ))}
    </div>
  );
}
