"""One project: its documents, batches and models."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

from quandian.connection import Connection, Json, QuandianError

_TEXTS_A_CALL, _CHARACTERS_A_CALL = 1000, 500_000


def _plain(value: Any) -> Any:
    """Turn what a DataFrame's cells hold into JSON's own values, at any depth. NaN is null."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(name): _plain(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, Decimal | UUID):  # as a database gives them
        return str(value)
    raise TypeError(f"A record cannot hold a {type(value).__name__}.")


def _records_of(records: Any, column: str) -> Iterator[Json]:
    """A missing text becomes an empty one, which the server passes over and counts."""
    if hasattr(records, "columns"):  # a DataFrame, in which an empty cell says nothing
        present = records.notna().to_dict("records")
        for row, filled in zip(records.to_dict("records"), present, strict=True):
            record = _plain({name: value for name, value in row.items() if filled[name]})
            if isinstance(key := record.get("id"), float) and key.is_integer():
                record["id"] = int(key)  # one empty cell makes a column of floats
            yield {column: ""} | record if column in row else record
    elif isinstance(records, str | Path | Mapping):
        raise TypeError("Give a list of records or of texts, or a DataFrame. For a file, use import_file.")
    else:
        for each in map(_plain, records):
            yield {column: each or ""} if each is None or isinstance(each, str) else each


def _calls(texts: Iterable[str]) -> Iterator[list[str]]:
    part: list[str] = []
    size = 0
    for text in texts:
        if part and (len(part) == _TEXTS_A_CALL or size + len(text) > _CHARACTERS_A_CALL):
            yield part
            part, size = [], 0
        part.append(text)
        size += len(text)
    if part:
        yield part


class Project:
    """A method that starts a job waits for it, and gives its result."""

    def __init__(self, connection: Connection, id: int) -> None:
        self.id, self._api, self._path = id, connection, f"projects/{id}/"

    def __repr__(self) -> str:
        return f"<Quandian project {self.id}>"

    def _job(self, path: str, body: Json, progress: bool) -> Json:
        return self._api.wait(self._api.call("POST", self._path + path, body), progress=progress)

    def _import(self, name: str, content: bytes, use: str, options: Json) -> Json:
        use = options.pop("as_", None) or options.pop("as", use)
        fields = {
            key: json.dumps(value) if isinstance(value, dict) else value for key, value in options.items()
        }
        for key in fields.keys() & {"tags", "tag_columns"}:  # the API takes these lists with commas between
            if isinstance(fields[key], list | tuple):
                fields[key] = ",".join(map(str, fields[key]))
        reply = self._api.send(
            "POST", f"{self._path}imports/", files={"file": (name, content)}, data=fields | {"as": use}
        )
        return self._api.wait(reply.json())

    def import_records(self, records: Any, use: str = "suggestions", **options: Any) -> Json:
        """Import records, texts or a DataFrame's rows. With `use="annotations"` their labels are trusted as accepted."""
        rows = _records_of(records, options.get("column") or "text")
        lines = (json.dumps(each, ensure_ascii=False) + "\n" for each in rows)
        return self._import("records.jsonl", "".join(lines).encode(), use, {"encoding": "utf-8"} | options)

    def import_file(self, path: str | Path, use: str = "suggestions", **options: Any) -> Json:
        """Import a file in any format that the server reads."""
        return self._import(Path(path).name, Path(path).read_bytes(), use, options)

    def suggest(self, records: Any, **options: Any) -> Json:
        """Post your own model's labels, with their confidences, as suggestions on the documents of the same id."""
        return self.import_records(records, "suggestions", **options)

    def export(self, scope: str = "accepted", **options: Any) -> Iterator[Json]:
        """Yield the records, as they arrive. The options are a selection, `entity_text` and `machine`."""
        params = options | {"scope": scope, "format": "jsonl"}
        with self._api.send("GET", f"{self._path}export/", params=params, stream=True) as reply:
            yield from (json.loads(line) for line in reply.iter_lines(2**16) if line)

    def to_dataframe(self, scope: str = "accepted", **options: Any) -> Any:
        """Give the same records as a pandas DataFrame."""
        import pandas

        return pandas.DataFrame(self.export(scope, **options))

    def documents(self, **selection: Any) -> Iterator[Json]:
        """Yield the documents that a selection such as `q="合肥"` matches."""
        return self._api.rows(f"{self._path}documents/", **selection)

    def labels(self) -> list[Json]:
        """List the labels."""
        return list(self._api.rows(f"{self._path}labels/"))

    def batches(self) -> list[Json]:
        """List the batches."""
        return list(self._api.rows(f"{self._path}batches/"))

    def create_batch(self, size: int, kind: str = "regular", **options: Any) -> Json:
        """Make a batch for people to label."""
        return dict(self._api.call("POST", f"{self._path}batches/", {"size": size, "kind": kind} | options))

    def auto_label(self, max_error: float = 0.05, *, progress: bool = True, **options: Any) -> Json:
        """Make a machine batch, whose sample people then check. Its `batch` is None if none is likely to pass."""
        return self._job("auto-label/", {"max_error": max_error} | options, progress)

    def retrain(self, recipe: str | Json | None = None, *, progress: bool = True, **options: Any) -> Json:
        """Train a model on the accepted work."""
        return self._job("retrain/", options | ({} if recipe is None else {"recipe": recipe}), progress)

    def models(self) -> list[Json]:
        """List the model's versions."""
        return list(self._api.rows(f"{self._path}models/"))

    def predict(self, texts: Iterable[str], *, store: bool = False, **options: Any) -> list[Json]:
        """Predict for any number of texts. With `store`, doubtful ones go into the pool for people to label."""
        if isinstance(texts, str):
            raise TypeError("Give a list of texts.")
        found = []
        for part in _calls(texts):
            reply = self._api.call("POST", f"{self._path}predict/", {"texts": part, "store": store} | options)
            found += [{"text": text} | each for text, each in zip(part, reply["results"], strict=True)]
        return found

    def _download(self, path: str, out: str | Path, **params: Any) -> Path:
        """The file gets its name only once it is whole."""
        partial = Path(f"{out}.part")
        with (
            self._api.send("GET", self._path + path, params=params, stream=True) as reply,
            partial.open("wb") as file,
        ):
            file.writelines(reply.iter_content(2**20))
        return partial.replace(out)

    def download_export(self, out: str | Path, format: str = "jsonl", **options: Any) -> Path:
        """Save an export in any format."""
        return self._download("export/", out, format=format, **options)

    def download_model(self, out: str | Path, version: int | None = None, format: str = "onnx") -> Path:
        """Save a ZIP of a version, by default the serving one, as a folder that runs without torch."""
        if (
            version := version or next((each["number"] for each in self.models() if each["serving"]), None)
        ) is None:
            raise QuandianError(
                {"code": "no_model", "message": "No model serves. Retrain, or name a version."}
            )
        return self._download(f"models/{version}/download/", out, format=format)
