import { render } from "preact";
import { Queue } from "./Queue";

const root = document.getElementById("editor");
if (root?.dataset.config) render(<Queue config={JSON.parse(root.dataset.config)} />, root);
