"""Progress and errors as JSON lines, for the worker that runs a command as a subprocess."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from extraction.errors import Refused


def print_event(event: dict[str, Any]) -> None:
    print(json.dumps(event), flush=True)


@contextmanager
def errors_as_events(wanted: bool) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        if wanted:
            print_event({"error": error.to_json()})
        raise
