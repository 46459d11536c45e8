"""A model as a folder that runs without torch or Quandian: its graphs, and a copy of the code that decodes them."""

import ast
import re
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import extraction
from extraction.models import card as cards
from extraction.models.card import ModelCard
from extraction.models.serving import files

PACKAGE = "quandian_runtime"  # not `extraction`, which may be installed beside it in another version
_ROOT = Path(extraction.__file__).parent
_RULES = "extraction.rules."
_NEEDED = ("numpy", "onnxruntime", "tokenizers")
_FOR_RULES = ("ahocorasick-rs", "google-re2", "orjson", "pydantic")

README = """\
# A model trained with Quandian

{knows}

## Use

```sh
pip install -r requirements.txt     # Python 3.12 or later
python predict.py texts.jsonl       # one {{"text": "…"}} a line
```

Or from Python, with this folder on `sys.path`:

```python
import predict

model = predict.load()
for record in model.predict(["青禾科技位于合肥。"]):
    print(record["entities"], record["relations"], record.get("categories"))
```

An entity is `text[start:end]`, counted in code points. A relation's `head` and `tail` are positions in `entities`.
Texts may have any length. `OMP_NUM_THREADS` limits the cores that it takes. Codes, and attributes that a project's
rules set, are added by the server alone.

## Scores

{scores}

{calibration} Its encoder was trained from `{encoder}`, whose licence applies.
"""


def _imported(node: ast.AST) -> Iterator[str]:
    """The modules that code may import when it runs."""
    if isinstance(node, ast.ImportFrom):
        yield from (str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names))
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from _imported(child)


def _code(*, rules: bool) -> dict[str, bytes]:
    """predict.py, and the modules that it needs, by their paths in the folder."""
    code, waiting = {}, [("predict.py", Path(__file__).with_name("predict_script.py"))]
    while waiting:
        name, path = waiting.pop()
        if name in code or not path.is_file():
            continue
        source = path.read_text(encoding="utf-8")
        code[name] = re.sub(r"(?m)^( *from) extraction\b", rf"\1 {PACKAGE}", source).encode()
        for module in _imported(ast.parse(source)):
            if module.startswith("extraction.") and (rules or not module.startswith(_RULES)):
                relative = module.removeprefix("extraction.").replace(".", "/") + ".py"
                waiting.append((f"{PACKAGE}/{relative}", _ROOT / relative))
    packages = {parent for name in code for parent in Path(name).parents[:-1]}
    return code | {f"{package.as_posix()}/__init__.py": b"" for package in packages}


def _scores(card: ModelCard) -> str:
    scores = card.scores or {}
    rows = [("All entities", scores.get("strict")), *scores.get("labels", {}).items()]
    rows += [("All relations", scores.get("relations")), ("All categories", scores.get("categories"))]
    rows += scores.get("category_labels", {}).items()
    for name, about in scores.get("attributes", {}).items():
        rows += [(f"{name} = {value}", tally) for value, tally in about["values"].items()]
    lines = [
        f"| {name} | {tally['expected']} | "
        + " | ".join(f"{tally[ratio] or 0:.3f}" for ratio in ("precision", "recall", "f1"))
        + " |"
        for name, tally in rows
        if tally and tally["expected"]
    ]
    header = ["On its dev set:\n", "| | Count | Precision | Recall | F1 |", "| --- | --- | --- | --- | --- |"]
    return "\n".join(header + lines) if lines else "It had no dev set, so it has no scores."


def _readme(card: ModelCard) -> str:
    def served(names: list[str], kind: str = "entities") -> list[str]:
        today = card.served_names.get(kind)
        return names if today is None else [today[name] for name in names if name in today]

    known = {
        "Entities": served(card.labels),
        "Attributes": [name for own in card.attributes.values() for name in own],
        "Relations": served(list(card.relations), "relations"),
        "Categories": served([name for group in card.categories for name in group["names"]], "categories"),
    }
    return README.format(
        knows="\n".join(
            f"- {kind}: {', '.join(dict.fromkeys(names))}" for kind, names in known.items() if names
        ),
        scores=_scores(card),
        calibration="Its confidences are calibrated on that set."
        if card.calibrated
        else "Its confidences are not calibrated, as it had too small a dev set.",
        encoder=Path(card.recipe.encoder).name or "nothing",
    )


def exported_files(graphs: Path, card: ModelCard) -> dict[str, Path | bytes]:
    """List the exported folder's files by their paths in it, each as its content or as a file to copy.

    `graphs` is a folder that runs without torch.
    """
    stored = [files.FEATURES] if card.recipe.method == "features" else files.GRAPH_FILES
    needed = (*_NEEDED, *(_FOR_RULES if card.rules else ()))
    return {
        "README.md": _readme(card).encode(),
        "requirements.txt": "".join(
            f"{name}~={'.'.join(version(name).split('.')[:2])}\n" for name in needed
        ).encode(),
        cards.FILE: card.to_json().encode(),
        **{name: graphs / name for name in stored},
        **_code(rules=bool(card.rules)),
    }
