/** Line charts: a `[data-points]` element holds the rows, and each figure in it names its columns. */
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";

type Point = Record<string, number | null>;

const COLOURS = ["--accent", "--link", "--good", "--warn", "--ink"];
const drawn = new Map<HTMLElement, uPlot>();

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
  const share = "share" in figure.dataset;
  return new uPlot(
    {
      width: figure.clientWidth,
      height: 170,
      cursor: { drag: { x: false, y: false } },
      scales: { x: { time: false }, y: { range: (_chart, _low, high) => [0, share ? 1 : high * 1.05 || 1] } },
      axes: [
        { ...axis, size: 28 },
        { ...axis, size: 44 },
      ],
      series: [
        { label: group.dataset.xTitle },
        ...names.map((label, index) => ({
          label,
          stroke: colour(COLOURS[index % COLOURS.length] ?? ""),
          dash: index ? [2 + 2 * index, 4] : [], // so that the lines differ without colour
          width: 2,
          spanGaps: true,
          points: { show: true },
        })),
      ],
    },
    [column(group.dataset.x) as number[], ...columns.map((name) => column(name))],
    figure,
  );
}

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
