"""Holding real answers against the OpenAPI schema, in which no object may then have a field that it does not name."""

import json
import re
from collections import Counter
from functools import cache

from drf_spectacular.generators import SchemaGenerator
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

_checked = Counter()
ENOUGH = 300  # answers of one operation; the loop's are many and alike


def _closed(part):
    if isinstance(part, list):
        return list(map(_closed, part))
    if not isinstance(part, dict):
        return part
    closed = {"additionalProperties": False} if part.get("type") == "object" and "properties" in part else {}
    return closed | {name: _closed(value) for name, value in part.items()}


@cache
def schema():
    return _closed(SchemaGenerator().get_schema(public=True))


def check_against_schema(response):
    request = response.renderer_context["request"]
    route = "/" + re.sub(r"<\w+:(\w+)>", r"{\1}", request.resolver_match.route)
    operation = schema()["paths"].get(route, {}).get(request.method.lower())
    status = "4XX" if response.status_code >= 400 else str(response.status_code)
    _checked[route, request.method, status] += 1
    if operation is None or (_checked[route, request.method, status] > ENOUGH and "jobs" not in route):
        return
    assert status in operation["responses"], f"{request.method} {route} gave {status}"
    if response.content:
        shape = next(iter(operation["responses"][status]["content"].values()))["schema"]
        errors = Draft202012Validator(shape | {"components": schema()["components"]}).iter_errors(
            json.loads(response.content)
        )
        error = best_match(errors)
        assert error is None, f"{request.method} {route}: {error.json_path}: {error.message}"
