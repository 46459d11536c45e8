import { render } from "preact";
import { Desk } from "./desk";
import { Page } from "./Page";

const root = document.getElementById("editor");
if (root?.dataset.config) {
  const desk = new Desk(JSON.parse(root.dataset.config));
  void desk.next(); // the server works while the page is first laid out
  render(<Page desk={desk} />, root);
}
