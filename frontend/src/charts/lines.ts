/**
 * Charts: a `[data-points]` element holds the rows, and each figure in it names its columns.
 * The x axis is the column `data-x`, or one step a row with the names in the column `data-x-names`.
 * A figure may be `data-bars`, `data-percent`, or `data-against-bar`, where its last column is a threshold.
 */
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";

type Point = Record<string, number | null>;

const COLOURS = ["--accent", "--link", "--good", "--warn", "--ink"];
const drawn = new Map<HTMLElement, uPlot>();

function yRange(figure: HTMLElement, low: number, high: number): [number, number] {
  if ("nearOne" in figure.dataset) return [Math.max(Math.floor(10 * low - 0.5) / 10, 0), 1];
  return [0, "share" in figure.dataset ? 1 : high * 1.1 || 1];
}

function draw(figure: HTMLElement, group: HTMLElement): uPlot {
  const points: Point[] = JSON.parse(group.dataset.points ?? "[]");
  const column = (name = "") => points.map((point) => point[name] ?? null);
  const colour = (name: string) => getComputedStyle(figure).getPropertyValue(name);
  const axis = {
    stroke: colour("--quiet"),
    grid: { stroke: colour("--line"), width: 1 },
    ticks: { show: false },
  };
  const columns = (figure.dataset.y ?? "").split(" ");
  const names = figure.dataset.names?.split("|") ?? [figure.textContent ?? ""];
  const steps = group.dataset.xNames ? column(group.dataset.xNames) : null;
  const stepName = (at: number | null) => String(steps?.[at ?? -1] ?? "");
  const shown = (value: number | null) => {
    if (value === null) return "";
    return "percent" in figure.dataset ? `${+(100 * value).toFixed(1)}%` : `${+value.toFixed(3)}`;
  };
  const series = names.map((label, index): uPlot.Series => {
    const stroke = colour(COLOURS[index % COLOURS.length] ?? "");
    const line = { label, stroke, width: 2, spanGaps: true, value: (_chart: uPlot, y: number) => shown(y) };
    if ("bars" in figure.dataset) {
      return {
        ...line,
        stroke: colour("--link"),
        fill: colour("--link"),
        width: 0,
        paths: uPlot.paths.bars?.(),
        points: { show: false },
      };
    }
    if ("againstBar" in figure.dataset && index === names.length - 1) {
      return {
        ...line,
        stroke: colour("--quiet"),
        width: 1,
        dash: [4, 4],
        points: { show: points.length < 2 },
      };
    }
    // Dashed, so that the lines differ without colour.
    return { ...line, dash: index ? [2 + 2 * index, 4] : [], points: { show: true } };
  });
  return new uPlot(
    {
      width: figure.clientWidth,
      height: 170,
      cursor: { drag: { x: false, y: false } },
      scales: {
        x: { time: false, ...(steps && { range: [-0.5, points.length - 0.5] }) },
        y: { range: (_chart, low, high) => yRange(figure, low, high) },
      },
      axes: [
        {
          ...axis,
          size: 28,
          ...(steps && { incrs: [1, 2, 7, 14, 28], values: (_chart, xs) => xs.map(stepName) }),
        },
        { ...axis, size: 48, values: (_chart, ys) => ys.map(shown) },
      ],
      series: [
        { label: group.dataset.xTitle, ...(steps && { value: (_chart, x) => stepName(x) }) },
        ...series,
      ],
    },
    [steps ? points.map((_point, at) => at) : (column(group.dataset.x) as number[]), ...columns.map(column)],
    figure,
  );
}

addEventListener("resize", () => {
  for (const [figure, chart] of drawn) chart.setSize({ width: figure.clientWidth, height: chart.height });
});

export function drawCharts(): void {
  for (const [figure, chart] of drawn) {
    if (!figure.isConnected && drawn.delete(figure)) chart.destroy();
  }
  for (const group of document.querySelectorAll<HTMLElement>("[data-points]")) {
    for (const figure of group.querySelectorAll("figure")) {
      if (!drawn.has(figure)) drawn.set(figure, draw(figure, group));
    }
  }
}
