"""Entities and relations in text, with no Django: values and files in, values and files out."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from extraction.models.serving.model import Model


def load(path: str | Path) -> "Model":
    """Open a model folder. `load(path).predict(texts)` gives a record for each text, as a plain dict.

    It runs on a GPU if there is one, and otherwise without loading torch if the folder has its graphs.
    """
    from extraction.models import methods
    from extraction.models.serving.model import Model

    return Model(methods.load(Path(path).expanduser()))
