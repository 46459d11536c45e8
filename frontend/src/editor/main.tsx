import { render } from "preact";
import { Page } from "./components/Page";
import { EditorState } from "./state/editorState";

const root = document.getElementById("editor");
if (root?.dataset.config) {
  const editor = new EditorState(JSON.parse(root.dataset.config));
  // The first drawing has the task in it: a frame without it would only hold that one up.
  void editor.next().then(() => render(<Page editor={editor} />, root));
}
