import { render } from "preact";
import { Desk } from "./desk";
import { Page } from "./Page";

const root = document.getElementById("editor");
if (root?.dataset.config) {
  const desk = new Desk(JSON.parse(root.dataset.config));
  // The first drawing has the task in it: a frame without it would only hold that one up.
  void desk.next().then(() => render(<Page desk={desk} />, root));
}
