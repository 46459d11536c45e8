"""The OpenAPI schema: how drf-spectacular names our operations, and reads the TypedDicts that they give.

It is large, so a web process loads it only when the schema is asked for.
"""

import re
from typing import Any, get_args, get_origin, is_typeddict

from drf_spectacular.authentication import TokenScheme
from drf_spectacular.extensions import OpenApiSerializerExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ComponentIdentity, ResolvedComponent
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers

from annotator.web.rest import Error, Input, Operation


class BearerScheme(TokenScheme):  # type: ignore[no-untyped-call]
    target_class = "annotator.accounts.authentication.BearerAuthentication"
    name, priority = "token", 1


class Schema(AutoSchema):
    def get_operation_id(self) -> str:
        """Name an operation after its method and its whole path."""
        return "_".join([self.method.lower(), *re.findall("[a-z]+", self.path.removeprefix("/api/v1/"))])


class Paging(Input):
    cursor = serializers.CharField(required=False, help_text="Follow `next` instead of building it.")
    limit = serializers.IntegerField(required=False, max_value=1000)


def _extension(declared: Operation) -> Any:
    responses: dict[Any, Any] = {"4XX": Error}
    if declared.gives is bytes:
        responses[declared.status, "application/octet-stream"] = OpenApiTypes.BINARY
    elif declared.gives:
        responses[declared.status] = declared.gives
    if declared.or_nothing or not declared.gives:
        responses[204] = None
    in_query = declared.method in ("GET", "DELETE")
    query = [shape for shape in (in_query and declared.takes, declared.paging and Paging) if shape]
    body = None if in_query else declared.takes
    return extend_schema(methods=[declared.method], request=body, parameters=query, responses=responses)


def describe_operations(endpoints: list[Any]) -> list[Any]:
    """Apply each view's declarations, as a hook that runs before the schema is generated."""
    for _path, _pattern, _method, view in endpoints:
        view.cls.kwargs = {"schema": Schema}
        for declared in view.operations:
            _extension(declared)(view)
    return endpoints


class TypedDictExtension(OpenApiSerializerExtension):  # type: ignore[no-untyped-call]
    """Lets pydantic describe a TypedDict, as drf-spectacular's own extension does for pydantic's models."""

    target_class = dict

    @classmethod
    def _matches(cls, instance: Any) -> bool:
        return is_typeddict(get_origin(instance) or instance)

    def get_name(self, auto_schema: AutoSchema, direction: Any) -> str:
        return "".join(each.__name__ for each in (self.target, *get_args(self.target)))

    def get_identity(self, auto_schema: AutoSchema, direction: Any) -> Any:
        return ComponentIdentity(self.get_name(auto_schema, direction))  # type: ignore[no-untyped-call]

    def map_serializer(self, auto_schema: AutoSchema, direction: Any) -> Any:
        return describe_type(self.target, auto_schema.registry)


def describe_type(shape: Any, registry: Any) -> dict[str, Any]:
    """Give a type's JSON schema, and register the named types in it as components."""
    from pydantic import TypeAdapter  # slow to import, and only the schema needs it

    schema = TypeAdapter(shape).json_schema(ref_template="#/components/schemas/{model}", mode="serialization")
    named = schema.pop("$defs", {})
    if "$ref" in schema:  # it contains itself
        return dict(named[shape.__name__])
    for name, part in named.items():
        identity = ComponentIdentity(name)  # type: ignore[no-untyped-call]
        registry.register_on_missing(ResolvedComponent(name, ResolvedComponent.SCHEMA, part, identity))  # type: ignore[no-untyped-call]
    return schema
