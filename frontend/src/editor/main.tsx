import { render } from "preact";
import { firstKind } from "./components/KindChoice";
import { Page } from "./components/Page";
import { EditorState } from "./state/editorState";

const root = document.getElementById("editor");
if (root?.dataset.config) {
  const editor = new EditorState(JSON.parse(root.dataset.config));
  const asked = Number(new URLSearchParams(location.search).get("document"));
  editor.showAddress = (document) => {
    const query = document ? `?document=${document}` : "";
    if (query !== location.search) history.replaceState(null, "", location.pathname + query);
  };
  editor.client.kind = firstKind(editor.config);
  // The first drawing has the task in it: a frame without it would only hold that one up.
  void editor.next(asked).then(() => render(<Page editor={editor} />, root));
}
