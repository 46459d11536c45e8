"""Model versions as ZIP files, out and in."""

import json
import shutil
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.http import FileResponse, HttpResponseBase
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus.splits.model_input import dev_examples
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.runner import JobRun
from annotator.learning.models import ModelVersion
from annotator.learning.selectors import ids_of
from annotator.learning.versions.graphs import graph_folder
from annotator.learning.versions.predictor import one_at_a_time, predictor_of
from annotator.learning.versions.promotion import add_version
from annotator.projects import audit
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from annotator.web.files import local_path, store
from extraction.errors import Refused
from extraction.models import methods
from extraction.models.card import ModelCard
from extraction.models.serving import files
from extraction.models.serving.export import exported_files
from extraction.models.training import going_on
from extraction.quality.scores import Scores
from extraction.spans import Example

MAX_UNPACKED = 4 * 2**30
MAX_FILES = 50
# These neither go out nor come in. The graphs are made again from the weights, and the history tells what was read.
KEPT_HERE = (files.ENCODER, files.HEADS, files.SETTINGS, going_on.FILE)
SAFE = (".json", ".safetensors")  # neither can hold code


def _portable(version: ModelVersion) -> dict[str, Path | bytes]:
    """The folder that runs without Quandian, with the label names and thresholds that the server uses today."""
    graphs, predictor = graph_folder(version.folder), predictor_of(version)
    card = ModelCard.load(graphs)
    card.decision = replace(card.decision, by_label=predictor.thresholds_by_name())
    card.served_names, card.scores = predictor.names(), version.evaluation.report
    card.scores = {name: part for name, part in card.scores.items() if name in Scores.__annotations__}
    return exported_files(graphs, card)


def zipped(version: ModelVersion, actor: User, *, onnx: bool = False) -> IO[bytes]:
    """Pack a version as a ZIP: its weights, which can be uploaded again, or its exported folder."""
    stored = sorted(local_path(version.folder).iterdir())
    weights = {path.name: path for path in stored if path.name.endswith(SAFE) and path.name not in KEPT_HERE}
    members = _portable(version) if onnx else weights
    audit.record(version.project, actor, "model.downloaded", number=version.number)
    file = tempfile.TemporaryFile(dir=settings.HOME)  # noqa: SIM115  # the response closes it
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content) if isinstance(content, bytes) else archive.write(content, name)
    file.seek(0)
    return file


def start_upload(*, project: Project, creator: User, file: File[Any]) -> Job:
    """Start the job that takes in an uploaded model."""
    return jobs.start(project=project, kind="upload", creator=creator, file=store("uploads", file))


def _unpack(path: Path, out: Path) -> None:
    """By base name alone, so that no member can leave the folder."""
    try:
        with zipfile.ZipFile(path) as archive:
            named = {
                PurePosixPath(member.filename).name: member
                for member in archive.infolist()
                if not member.is_dir()
            }
            members = {
                name: member
                for name, member in named.items()
                if not name.startswith(".") and name not in KEPT_HERE
            }
            if (
                len(members) > MAX_FILES
                or sum(member.file_size for member in members.values()) > MAX_UNPACKED
            ):
                raise Refused(
                    "model_too_large", _("A model may have %(files)s files and 4 GB."), files=MAX_FILES
                )
            for name, member in members.items():
                if not name.endswith(SAFE):
                    raise Refused(
                        "unsafe_model",
                        _("A model may hold only JSON and safetensors files, not %(name)s."),
                        name=name,
                    )
                with archive.open(member) as packed, (out / name).open("wb") as file:
                    shutil.copyfileobj(packed, file)
    except (zipfile.BadZipFile, RuntimeError, NotImplementedError) as error:
        raise Refused("not_a_zip", _("Upload a ZIP file of a model folder.")) from error


def _check_loads(folder: Path, dev: list[Example]) -> None:
    from extraction.models.inference.onnx_export import add_graphs

    try:
        # Whatever in a configuration names code, or another file, is taken out.
        for path in folder.glob("*config.json"):
            plain = {
                k: v
                for k, v in json.loads(path.read_bytes()).items()
                if not k.startswith(("_", "auto_map", "quantization"))
                and not k.endswith(("_file", "_weights"))
            }
            path.write_text(json.dumps(plain), encoding="utf-8")
        for path in (*folder.glob("*.index.json"), *folder.glob("adapter_*")):
            path.unlink()
        with one_at_a_time:
            model = methods.load(folder)
            model.predict(["a 字"])
            add_graphs(folder, dev)
    except Exception as error:  # damaged files fail in many ways, in several libraries
        raise Refused(
            "bad_model", _("The model cannot be loaded (%(cause)s)."), cause=type(error).__name__
        ) from error


def take_upload(run: JobRun) -> None:
    """Check an uploaded model, and add it as a version."""
    with tempfile.TemporaryDirectory(dir=settings.HOME, prefix="training-") as scratch:
        folder, labels = Path(scratch), label_set(run.project)
        _unpack(local_path(run.params["file"]), folder)
        card = ModelCard.load(folder)
        categories = [name for group in card.categories for name in group["names"]]
        label_ids = ids_of(label for label in labels.entities if label.name in card.labels)
        category_ids = ids_of(label for label in labels.categories if label.name in categories)
        if not (label_ids or category_ids):
            message = _("The model knows none of this project's labels. Its own are: %(known)s.")
            raise Refused("other_labels", message, known=", ".join([*card.labels, *categories][:30]))
        _check_loads(folder, list(dev_examples(run.project).values()))
        unknown = sorted((set(card.labels) - label_ids.keys()) | (set(categories) - category_ids.keys()))
        add_version(
            run, folder, None, label_ids, ids_of(labels.relations), category_ids, unknown_labels=unknown
        )
    default_storage.delete(run.params["file"])


def zip_response(version: ModelVersion, user: User, *, onnx: bool = False) -> HttpResponseBase:
    """Answer with a version's ZIP."""
    name = f"model-{version.number}{'-onnx' * onnx}.zip"
    return FileResponse(zipped(version, user, onnx=onnx), as_attachment=True, filename=name)
