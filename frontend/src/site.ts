/** What every page but the editor loads. */
import htmx from "htmx.org";
import "./styles/index.css";

const DOUBLE_CLICK = 1000; // ms
let posted = { form: null as EventTarget | null, at: 0 };

document.addEventListener("submit", (event) => {
  // A second click would do the thing twice, or complain that it is done.
  if (posted.form === event.target && event.timeStamp - posted.at < DOUBLE_CLICK)
    return event.preventDefault();
  const question = event.submitter?.dataset.confirm ?? (event.target as HTMLElement).dataset.confirm;
  if (question && !confirm(question)) return event.preventDefault();
  const method = (event.target as HTMLElement).getAttribute("method");
  if (method === "post" && !event.defaultPrevented) posted = { form: event.target, at: performance.now() };
});

document.addEventListener("change", (event) => {
  (event.target as HTMLElement).closest("[data-submit-on-change]")?.closest("form")?.requestSubmit();
});

// A form with `data-warn-unsaved` asks before its text is left behind.
for (const form of document.querySelectorAll<HTMLFormElement>("form[data-warn-unsaved]")) {
  let unsaved = form.dataset.warnUnsaved === "changed";
  form.addEventListener("input", () => {
    unsaved = true;
  });
  form.addEventListener("submit", () => {
    unsaved = false;
  });
  addEventListener("beforeunload", (event) => {
    if (unsaved) event.preventDefault();
  });
}

// A job that has ended may have changed anything on the page.
let running = document.querySelectorAll("[data-running]").length;
htmx.onLoad(async () => {
  const before = running;
  running = document.querySelectorAll("[data-running]").length;
  if (running < before) location.reload();
  else if (document.querySelector("[data-points]")) (await import("./charts/lines")).drawCharts();
});
