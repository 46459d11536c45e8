/** What every page but the editor loads. */
import htmx from "htmx.org";
import "./styles/index.css";

document.addEventListener("submit", (event) => {
  const question = (event.target as HTMLElement).dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("change", (event) => {
  (event.target as HTMLElement).closest<HTMLFormElement>("form[data-submit-on-change]")?.requestSubmit();
});

// A job that has ended may have changed anything on the page.
let running = document.querySelectorAll("[data-running]").length;
htmx.onLoad(async () => {
  const before = running;
  running = document.querySelectorAll("[data-running]").length;
  if (running < before) location.reload();
  else if (document.querySelector("[data-points]")) (await import("./charts/lines")).drawCharts();
});
