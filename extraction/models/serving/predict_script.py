"""Run the model in this folder.

`python predict.py FILE` reads JSONL with a "text" on each line ("-" is standard input), and prints a record for each.
As a module: `load().predict(["…"])`.
"""

import json
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE))  # for the runtime beside this file

from extraction.models.inference.decision import Decision  # noqa: E402
from extraction.models.serving.graphs import open_without_torch  # noqa: E402
from extraction.models.serving.model import Model  # noqa: E402

# A record's own fields. Any other is metadata.
FIELDS = {"id", "text", "meta", "entities", "relations", "categories", "category_confidence", "annotations"}
FIELDS |= {"unknown_labels", "near_dev", "withheld", "status", "split", "review"}


@cache
def load(folder: str | Path = HERE) -> Model:
    """Open the model, once."""
    card: Any = SimpleNamespace(**json.loads(Path(folder, "quandian.json").read_bytes()))
    card.recipe, card.decision = SimpleNamespace(**card.recipe), Decision(**card.decision)
    card.relations = {name: list(map(tuple, pairs)) for name, pairs in card.relations.items()}
    return Model(open_without_torch(Path(folder), card))


def predict(texts: str | Iterable[str | dict[str, Any]]) -> list[dict[str, Any]]:
    """Give a record for each text."""
    return load().predict(texts)


def _records(lines: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            own = FIELDS | {"model"} if row.get("review") == "machine" else FIELDS
            meta = {name: value for name, value in row.items() if name not in own} | (row.get("meta") or {})
            yield {"id": row.get("id"), "text": row["text"] + "", "meta": meta}
        except (ValueError, LookupError, TypeError, AttributeError):
            sys.exit(f'Line {number} is not a JSON object in UTF-8 with a string under "text".')


def main() -> None:
    """Print a record for each line of the file that the command names."""
    if len(sys.argv) != 2 or sys.argv[1] in ("-h", "--help"):
        sys.exit(__doc__)
    try:
        with sys.stdin.buffer if sys.argv[1] == "-" else Path(sys.argv[1]).open("rb") as lines:
            for record in load().stream(_records(lines)):
                line = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
                sys.stdout.buffer.write(line.encode(errors="backslashreplace") + b"\n")
    except OSError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
