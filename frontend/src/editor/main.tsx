import { render } from "preact";
import { Desk } from "./desk";
import { Page } from "./Page";

const root = document.getElementById("editor");
if (root?.dataset.config) render(<Page desk={new Desk(JSON.parse(root.dataset.config))} />, root);
