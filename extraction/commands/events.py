"""Progress and errors as JSON lines, for the worker that runs a command as a subprocess."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from extraction.errors import Refused


def print_event(event: Mapping[str, Any]) -> None:
    """Print one event as a line of JSON."""
    print(json.dumps(event), flush=True)


@contextmanager
def errors_as_events(wanted: bool) -> Iterator[None]:
    """Print a refusal as an event too, if events are wanted."""
    try:
        yield
    except Refused as error:
        if wanted:
            print_event({"error": error.to_json()})
        raise
