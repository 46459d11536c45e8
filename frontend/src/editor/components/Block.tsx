/** A block's text is one untouched node, so that offsets and selections hold. Marks are painted around it. */

import { Fragment } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { t } from "../../i18n";
import type { TextBlock } from "../../text/blocks";
import { rangeIn } from "../input/selection";
import type { Density } from "../state/density";
import type { Marked } from "../state/difference";
import type { EditorState } from "../state/editorState";
import { misfit } from "../state/misfits";
import type { TaskState } from "../state/taskState";
import { caption, captionsOf } from "./captions";
import { type Arc, fingerprint, type Layout, layOut, type Piece } from "./layout";
import { Rows } from "./rows";

interface Props {
  editor: EditorState;
  state: TaskState;
  block: TextBlock;
  shown: Marked;
  /** Only a block near the window gets marks. */
  near: boolean;
  width: number;
  density: Density;
}

/** A highlight colours a list's number without cutting the text's node. */
const LIST_NUMBERS = "Highlight" in globalThis ? new Highlight() : null;
if (LIST_NUMBERS) CSS.highlights.set("list-number", LIST_NUMBERS);

const px = (value: number) => `${value}px`;
const classes = (...names: (string | false | undefined)[]) => names.filter(Boolean).join(" ");

function EntityMark({ editor, state, shown, density, piece, top }: Props & { piece: Piece; top: number }) {
  const { index, left, right, lane } = piece;
  const entity = shown.entities[index];
  if (!entity) return null;
  const head = shown.entities[state.linking ?? -1];
  const active = state.index === index;
  const names = classes(
    "entity",
    entity.change ?? (state.suggested(entity) && "suggested"),
    !entity.change && state.doubtful(entity) && "doubtful",
    active && "active",
    head && (head === entity ? "linking" : !state.mayLink(head, entity) && "unfit"),
  );
  const bar = density.text + lane * density.tagLane;
  return (
    <div
      class={names}
      data-entity={entity.change ? undefined : index}
      style={{
        "--label": editor.labels.named(entity.label)?.color,
        left: px(left),
        top: px(top),
        width: px(right - left),
      }}
    >
      <span class="tint" />
      <span class="stroke" style={{ top: px(bar) }} />
      {piece.tag !== undefined && (
        <button
          type="button"
          class="tag"
          tabIndex={-1}
          aria-label={`${state.wording(entity)}: ${caption(editor, state, entity)}`}
          style={{
            top: px(density.text + (piece.tagLane ?? lane) * density.tagLane + 3),
            left: px(piece.tag - left),
          }}
        >
          {caption(editor, state, entity, state.long)}
        </button>
      )}
      {(["start", "end"] as const).map((edge) => {
        const x = piece[edge];
        if (x === undefined || entity.change) return null;
        const style = { top: px(bar - 7), left: px(x - left) };
        return (
          <span
            key={edge}
            class="handle"
            data-edge={edge}
            title={t("Drag to move this edge")}
            style={style}
          />
        );
      })}
    </div>
  );
}

function RelationMark({ state, shown, density, arc, top }: Props & { arc: Arc; top: number }) {
  const relation = shown.relations[arc.index];
  if (!relation) return null;
  const y = top - (arc.lane + 1) * density.arcLane + 6;
  const rests = (x: number) => x === arc.head || x === arc.tail;
  const bend = Math.min(10, (arc.right - arc.left) / 2);
  const path = [
    rests(arc.left) ? `M${arc.left} ${top}V${y + bend}q0 ${-bend} ${bend} ${-bend}` : `M${arc.left} ${y}`,
    rests(arc.right) ? `H${arc.right - bend}q${bend} 0 ${bend} ${bend}V${top}` : `H${arc.right}`,
    arc.tail === undefined ? "" : `M${arc.tail - 4} ${top - 6}l4 6l4 -6`,
  ];
  const { target } = state;
  const lit =
    target &&
    (target.kind === "relation" ? [arc.index] : [relation.head, relation.tail]).includes(target.index);
  const active = target?.kind === "relation" && target.index === arc.index;
  return (
    <div
      class={classes(
        "relation",
        relation.change ?? (state.suggestedRelation(relation) && "suggested"),
        !!lit && "lit",
        !relation.change && misfit(state, relation) && "misfit",
        active && "active",
      )}
      data-relation={relation.change ? undefined : arc.index}
    >
      <svg aria-hidden="true">
        <path d={path.join("")} />
      </svg>
      <button type="button" class="tag" tabIndex={-1} style={{ left: px(arc.middle), top: px(y - 9) }}>
        {arc.caption}
      </button>
    </div>
  );
}

/** Floats that the lines must pass under. They part the lines without cutting the text's node. */
function Gaps({ rows }: { rows: Rows }) {
  let reached = 0;
  return rows.gaps.map((gap, line) => {
    if (!gap) return null;
    const lines = rows.top(line) - gap - reached;
    reached = rows.top(line);
    return (
      <Fragment key={line}>
        <div class="lines" style={{ height: px(lines) }} />
        <div class="gap" style={{ height: px(gap) }} />
      </Fragment>
    );
  });
}

export function Block(props: Props) {
  const { editor, state, block, shown, near, width, density } = props;
  const words = useRef<HTMLDivElement>(null);
  // Lines break elsewhere at another width or size, so their room is then found anew.
  const plain = useMemo(() => new Rows(density, editor.labels.relations.length > 0), [density, width]);
  const [drawn, setDrawn] = useState<{ plain: Rows; rows: Rows; layout: Layout | null } | null>(null);
  const [rows, layout] = [drawn?.plain === plain ? drawn.rows : plain, drawn?.layout];
  const captions = captionsOf(editor, state, shown);
  const marks = useMemo(
    () => near && fingerprint(block, shown, captions),
    [near, shown, state.hidden, state.active],
  );

  useLayoutEffect(() => {
    const found =
      near && words.current ? layOut(words.current, state.text, block, shown, captions, rows) : null;
    if (found || layout) setDrawn({ plain, rows: found ? rows.grownTo(found.needs) : rows, layout: found });
  }, [plain, marks]);

  const { part } = block;
  useLayoutEffect(() => {
    if (!near || part?.kind !== "item" || !words.current) return;
    const number = rangeIn(words.current, state.text, part);
    LIST_NUMBERS?.add(number);
    return () => void LIST_NUMBERS?.delete(number);
  }, [near]);

  const { above, leading } = rows;
  const shift = above + density.text / 2 - leading / 2;
  const top = ({ line }: { line: number }) => rows.top(line) + above;
  const guess = Math.ceil(((block.end - block.start) * density.font) / 860) * leading;
  return (
    <div
      class={classes("block", !near && "far")}
      data-part={part?.kind}
      data-level={part?.level}
      style={{ containIntrinsicHeight: `auto ${px(guess)}` }}
    >
      <Gaps rows={rows} />
      <div
        class="words"
        dir="auto"
        data-start={block.start}
        ref={words}
        style={{ lineHeight: px(leading), top: px(shift) }}
      >
        {state.wording(block)}
      </div>
      {layout && (
        <div class="marks">
          {/* The shortest last, so that a nested entity's tint covers the one around it. */}
          {layout.pieces.toReversed().map((piece) => (
            <EntityMark
              key={`${piece.index} ${piece.line} ${piece.left}`}
              {...props}
              piece={piece}
              top={top(piece)}
            />
          ))}
          {layout.arcs.map((arc) => (
            <RelationMark key={`r${arc.index} ${arc.line}`} {...props} arc={arc} top={top(arc)} />
          ))}
        </div>
      )}
    </div>
  );
}
