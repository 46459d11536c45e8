"""Whether a retrain may go on from the serving version. The trainer then checks that work was only added."""

from pathlib import Path

from annotator.corpus.splits.training_data import still_readable
from annotator.learning.selectors import serving_model
from annotator.projects.models import Project
from annotator.web.files import local_path
from extraction.models.training.going_on import History


def folder_to_go_on_from(project: Project) -> Path | None:
    """Give the serving version's folder, if this project trained it and could give it the same pool texts today."""
    version = serving_model(project)
    if not version or not version.snapshot_id or "since_fresh" not in version.card["counts"]:
        return None
    history = History.load(folder := local_path(version.folder))
    return folder if history and still_readable(project, history.unlabelled) else None
