"""The OpenAPI schema of our views, from what `declare` says of them. It is large, and loaded on first use."""

import inspect
from typing import Any

from drf_spectacular.authentication import TokenScheme
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from rest_framework import serializers

from annotator.web.api import Input

_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}
_ERROR = {"code": "not_found", "message": "There is nothing here.", "field": "text", "line": 1}


def _shape(example: Any) -> dict[str, Any]:
    if isinstance(example, dict):
        return {"type": "object", "properties": {name: _shape(value) for name, value in example.items()}}
    if isinstance(example, list):
        return {"type": "array", "items": _shape(example[0]) if example else {}}
    if example is bytes:
        return {"type": "string", "format": "binary"}
    return {"nullable": True} if example is None else {"type": _TYPES[type(example)], "example": example}


class BearerScheme(TokenScheme):  # type: ignore[no-untyped-call]
    target_class = "annotator.accounts.authentication.BearerAuthentication"
    name, priority = "token", 1


class Schema(AutoSchema):
    @property
    def _declared(self) -> dict[str, Any]:
        if declared := getattr(self.view, "declared", None):
            return dict(declared)
        # A view that declares nothing takes the Input that it names, and gives some object.
        handler = getattr(self.view, self.method.lower())
        function = inspect.getclosurevars(handler).nonlocals.get("func", handler)
        named = inspect.getclosurevars(inspect.unwrap(function)).globals.values()
        takes = next((kind for kind in named if isinstance(kind, type) and issubclass(kind, Input)), None)
        return {"takes": takes, "gives": None, "status": 200}

    @property
    def _has_body(self) -> bool:
        return not {"POST", "PUT", "PATCH"}.isdisjoint(self.view.allowed_methods)

    @property
    def _is_paged(self) -> bool:
        return self.method == "GET" and isinstance(self._declared["gives"], list)

    def get_operation_id(self) -> str:
        words = (
            self.path.removeprefix("/api/v1/").replace("{", "").replace("}", "").replace("-", "_").split("/")
        )
        return "_".join([self.method.lower(), *filter(None, words)])

    def get_request_serializer(self) -> Any:
        return self._declared["takes"] if self._has_body else None

    def _get_serializer_name(self, serializer: Any, direction: Any, bypass_extensions: bool = False) -> str:
        # Two apps may give an Input the same name.
        app = type(serializer).__module__.split(".")[1].title()
        return app + super()._get_serializer_name(serializer, direction, bypass_extensions)

    def get_override_parameters(self) -> list[Any]:
        takes = self._declared["takes"]
        query = [takes] if takes and not self._has_body else []
        return [Paging, *query] if self._is_paged else query

    def get_response_serializers(self) -> Any:
        gives, status = self._declared["gives"], self._declared["status"]
        answers: dict[Any, Any] = {"4XX": _shape(_ERROR)}
        if self.method == "DELETE":
            return {204: None} | answers
        if self._is_paged:
            return {200: _shape({"results": gives, "next": None})} | answers
        if self.method == "GET" and status != 200:  # what is declared is the answer to its POST
            return {200: _shape({})} | answers
        one = gives[0] if isinstance(gives, list) else gives or {}
        kind = "application/octet-stream" if one is bytes else "application/json"
        return {(status if self.method == "POST" else 200, kind): _shape(one)} | answers


class Paging(Input):
    cursor = serializers.CharField(required=False, help_text="Follow `next` instead of building it.")
    limit = serializers.IntegerField(required=False, max_value=1000)


class Generator(SchemaGenerator):
    def create_view(self, callback: Any, method: str, request: Any = None) -> Any:
        """As DEFAULT_SCHEMA_CLASS, `Schema` would be imported with the first view."""
        view = super().create_view(callback, method, request)  # type: ignore[no-untyped-call]
        view.schema = Schema()
        return view
