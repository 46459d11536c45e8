/** The mouse on the text: selecting, picking, dragging an edge, and dragging a relation out of a tag. */
import type { Stretch } from "../../text/stretch";
import type { EditorState } from "../state/editorState";
import type { Edge, Pick, TaskState } from "../state/taskState";
import { fillSlotWithText, link, mark } from "./commands";
import { pointAt, selected } from "./selection";

/** A drag under way, which the passage shows before it becomes an edit. */
export type Drag = { index: number; stretch: Stretch } | { from: DOMPoint; to: DOMPoint } | null;

const CLICK_PX = 5;

function pickOf(element: Element | null): Pick | null {
  const { entity, relation } = element?.closest<HTMLElement>(".entity, .relation")?.dataset ?? {};
  if (entity) return { kind: "entity", index: Number(entity) };
  return relation ? { kind: "relation", index: Number(relation) } : null;
}

/** A tag, or else the shortest entity whose text is there. */
export function pickAt(state: TaskState, { clientX: x, clientY: y }: MouseEvent): Pick | null {
  const under = document.elementsFromPoint(x, y);
  const length = ({ index }: Pick) => {
    const { start = 0, end = 0 } = state.work.entities[index] ?? {};
    return end - start;
  };
  const tinted = under.flatMap((element) => (element.matches(".tint") && pickOf(element)) || []);
  const tag = pickOf(under.find((element) => element.matches(".tag")) ?? null);
  return tag ?? tinted.sort((one, other) => length(one) - length(other))[0] ?? null;
}

export function hover(editor: EditorState, state: TaskState, event: PointerEvent) {
  const pick = event.buttons ? null : pickOf((event.target as Element).closest(".tag"));
  if (event.type === "pointermove" && !event.movementX && !event.movementY && pick) return;
  if (pick?.index === state.hovered?.index && pick?.kind === state.hovered?.kind) return;
  state.hovered = pick;
  editor.redraw();
}

interface Gesture {
  move?: (event: PointerEvent) => void;
  end: (event: PointerEvent, dragged: boolean) => void;
}

function click(editor: EditorState, state: TaskState, pick: Pick | null) {
  if (state.linking !== null && pick?.kind === "entity")
    return link(editor, state, state.linking, pick.index);
  state.linking = null;
  state.pick(pick?.index ?? -1, pick?.kind);
  if (state.active) state.active.clicked = true;
}

function edgeDrag(state: TaskState, index: number, edge: Edge, show: (drag: Drag) => void): Gesture {
  const entity = state.work.entities[index] as Stretch;
  let to = entity[edge];
  return {
    move({ clientX, clientY }) {
      to = pointAt(state.text, clientX, clientY) ?? to;
      const stretch = { start: entity.start, end: entity.end, [edge]: to };
      if (stretch.start < stretch.end) show({ index, stretch });
    },
    end: (_event, dragged) => (dragged ? state.moveEdge(index, edge, to) : state.pick(index)),
  };
}

function tagDrag(
  editor: EditorState,
  state: TaskState,
  pick: Pick,
  down: MouseEvent,
  show: (drag: Drag) => void,
): Gesture {
  const links = pick.kind === "entity" && editor.labels.relations.length > 0;
  const point = ({ clientX, clientY }: MouseEvent) => new DOMPoint(clientX, clientY);
  return {
    move(event) {
      if (!links) return;
      state.linking = pick.index;
      show({ from: point(down), to: point(event) });
    },
    end: (event, dragged) => click(editor, state, dragged && links ? pickAt(state, event) : pick),
  };
}

function textDrag(editor: EditorState, state: TaskState): Gesture {
  return {
    end(event) {
      const stretch = selected(state.text);
      if (stretch && state.slot) fillSlotWithText(editor, state, stretch);
      else if (stretch && editor.pen) mark(state, stretch, editor.pen);
      else click(editor, state, stretch ? null : pickAt(state, event));
    },
  };
}

export function onMouseDown(
  editor: EditorState,
  state: TaskState,
  down: MouseEvent,
  show: (drag: Drag) => void,
) {
  if (down.button) return;
  const [target, passage] = [down.target as HTMLElement, down.currentTarget as HTMLElement];
  const pick = pickOf(target.closest(".tag, .handle"));
  const edge = target.dataset.edge as Edge | undefined;
  (document.activeElement as HTMLElement | null)?.blur();
  if (pick) down.preventDefault();
  // Pressing inside a selection would drag its text away instead of starting a new one.
  if (pick || (down.detail === 1 && !down.shiftKey)) getSelection()?.removeAllRanges();
  let gesture = textDrag(editor, state);
  if (pick)
    gesture = edge ? edgeDrag(state, pick.index, edge, show) : tagDrag(editor, state, pick, down, show);
  // Tags would catch the pointer, and make the selection or the edge jump.
  passage.classList.toggle("dragging", !pick || !!edge);
  const listening = new AbortController();
  let dragged = false;
  const onMove = (event: PointerEvent) => {
    dragged ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > CLICK_PX;
    if (dragged) gesture.move?.(event);
  };
  const onEnd = (event: PointerEvent) => {
    listening.abort();
    passage.classList.remove("dragging");
    show(null);
    if (event.type === "pointerup") gesture.end(event, dragged);
    editor.redraw();
  };
  addEventListener("pointermove", onMove, listening);
  addEventListener("pointerup", onEnd, listening);
  addEventListener("pointercancel", onEnd, listening);
}
