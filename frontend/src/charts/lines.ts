/** Line charts: a `[data-points]` element holds the rows, and each figure in it names a column. */
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";

type Point = Record<string, number | null>;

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
  const share = "share" in figure.dataset;
  return new uPlot(
    {
      width: figure.clientWidth,
      height: 170,
      cursor: { drag: { x: false, y: false } },
      scales: { x: { time: false }, y: { range: (_chart, _low, high) => [0, share ? 1 : high * 1.05] } },
      axes: [
        { ...axis, size: 28 },
        { ...axis, size: 44 },
      ],
      series: [
        { label: group.dataset.xTitle },
        { label: figure.textContent ?? "", stroke: colour("--accent"), width: 2, points: { show: true } },
      ],
    },
    [column(group.dataset.x) as number[], column(figure.dataset.y)],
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
