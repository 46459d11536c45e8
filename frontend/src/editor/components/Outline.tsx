/** The ways around a long document: the list of its marks, and the strip of its suggestions. */
import { type ComponentChildren, Fragment } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { t } from "../../i18n";
import { jumpTo } from "../input/commands";
import { outline, type Row, suggestionsByPercent } from "../state/outline";
import { Action } from "./Action";
import type { Props } from "./Editor";

/** The rows that are drawn at a time, so that an edit costs the same in any text. */
const PAGE = 100;

const LAG_MS = 60;

/** Draws anew only when `inputs` change, and only after the text has been painted, which it would hold up. */
function useLagging(draw: () => ComponentChildren, inputs: unknown[]): ComponentChildren {
  const [turn, setTurn] = useState(0);
  useEffect(() => {
    const timer = setTimeout(() => setTurn((last) => last + 1), LAG_MS);
    return () => clearTimeout(timer);
  }, inputs);
  return useMemo(() => turn > 0 && draw(), [turn]);
}

function LabelHeading({ editor, state, label }: Props & { label: string }) {
  const hidden = state.hidden.includes(label);
  return (
    <h3>
      {label}
      <Action
        editor={editor}
        does={() => state.hide(label, !hidden)}
        class="quiet"
        aria-label={t(hidden ? "Show {label}" : "Hide {label}", { label })}
      >
        {t(hidden ? "Show" : "Hide")}
      </Action>
    </h3>
  );
}

function Mark({ editor, state, row }: Props & { row: Row }) {
  const { kind, index, words, label, suggested } = row;
  return (
    <Action
      editor={editor}
      does={() => jumpTo(editor, state, row)}
      class={suggested ? "row suggested" : "row"}
      aria-current={state.active?.kind === kind && state.active.index === index}
      style={{ "--label": kind === "entity" ? editor.labels.named(label)?.color : undefined }}
    >
      <span>{words}</span>
      <small>{suggested ? `${label} · ${t("suggestion")}` : label}</small>
    </Action>
  );
}

export function Outline(props: Props) {
  const { editor, state } = props;
  const [query, setQuery] = useState("");
  const [byLabel, setByLabel] = useState(false);
  const [limit, setLimit] = useState(PAGE);
  function draw() {
    // A hidden label keeps only its heading, at which it is shown again.
    const starts = (row: Row, at: number, all: Row[]) => byLabel && row.label !== all[at - 1]?.label;
    const listed = outline(state, query, byLabel).filter(
      (row, at, all) => !state.hidden.includes(row.label) || starts(row, at, all),
    );
    return (
      <>
        {listed.slice(0, limit).map((row, at) => (
          <Fragment key={row.kind + row.index}>
            {starts(row, at, listed) && <LabelHeading {...props} label={row.label} />}
            {!state.hidden.includes(row.label) && <Mark {...props} row={row} />}
          </Fragment>
        ))}
        {listed.length > limit && (
          <Action editor={editor} does={() => setLimit(limit + PAGE)} class="quiet">
            {t("{count} more", { count: listed.length - limit })}
          </Action>
        )}
      </>
    );
  }
  const rows = useLagging(draw, [state.work, state.active, state.hidden, query, byLabel, limit]);
  const count = state.work.entities.length + state.work.relations.length;
  return (
    <section class="outline" aria-label={t("Marks")}>
      <div class="filters">
        <input
          type="search"
          aria-label={t("Filter the marks")}
          placeholder={t("Filter {count} marks", { count })}
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
        <Action editor={editor} does={() => setByLabel(!byLabel)} aria-pressed={byLabel}>
          {t("By label")}
        </Action>
      </div>
      {state.hidden.length > 0 && (
        <p class="hint">{t("Hidden, but still submitted: {labels}", { labels: state.hidden.join(", ") })}</p>
      )}
      <div class="rows">{rows}</div>
    </section>
  );
}

/** For the mouse only: Tab visits the same suggestions. */
export function Strip({ editor, state }: Props) {
  const draw = () =>
    [...suggestionsByPercent(state)].map(([percent, { index, doubtful }]) => (
      <Action
        key={percent}
        editor={editor}
        does={() => jumpTo(editor, state, { kind: "entity", index })}
        tabIndex={-1}
        class={doubtful ? "doubtful" : undefined}
        title={t("suggestion")}
        style={{ top: `${percent}%` }}
      />
    ));
  const ticks = useLagging(draw, [state.work]);
  return (
    <div class="strip" aria-hidden="true">
      {ticks}
    </div>
  );
}
