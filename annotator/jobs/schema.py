"""The part of the API's schema that says what each kind of job leaves as its result."""

from functools import reduce
from operator import or_
from typing import Any

from annotator.jobs.registry import KINDS
from annotator.web.schema import describe_type


def describe_results(result: dict[str, Any], generator: Any, **details: Any) -> dict[str, Any]:
    """Add to the schema the result of each kind of job, which apps declare after this module is read."""
    either = describe_type(reduce(or_, [kind.result for kind in KINDS.values()]) | None, generator.registry)
    schemas = result["components"]["schemas"] = generator.registry.build({})["schemas"]
    schemas["JobJson"]["properties"]["result"] = either
    return result
