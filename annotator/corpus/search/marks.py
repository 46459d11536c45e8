"""Conditions on what a document's final revision holds. Neither database's lookups can see into a list of rows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import orjson
from django.db.backends.signals import connection_created
from django.db.models import BooleanField, F, Func, IntegerField, Q, TextField, Value
from django.db.models.functions import Cast, Replace
from django.db.models.lookups import Contains
from django.dispatch import receiver


@dataclass(frozen=True)
class WantedEntity:
    """What one and the same entity must have."""

    labels: Sequence[int]  # any of these ids
    mention: str = ""
    attribute: str = ""
    value: str = ""
    by_default: Sequence[int] = ()  # the labels under which an entity that says nothing has that value


@lru_cache(maxsize=8)
def _wanted(packed: str) -> WantedEntity:
    return WantedEntity(**json.loads(packed))


def _has_entity(text: str, entities: str | None, packed: str) -> bool:
    wanted = _wanted(packed)
    for row in orjson.loads(entities or "[]"):
        if row["label"] in wanted.labels and wanted.mention in ("", text[row["start"] : row["end"]]):
            value = row.get("attributes", {}).get(wanted.attribute)
            if (
                not wanted.attribute
                or value == wanted.value
                or (not value and row["label"] in wanted.by_default)
            ):
                return True
    return False


@receiver(connection_created)
def _teach_sqlite(connection: Any, **details: Any) -> None:
    if connection.vendor == "sqlite":
        connection.connection.create_function("has_entity", 3, _has_entity, deterministic=True)


class HasEntity(Func):
    """Whether the final revision has such an entity."""

    function = "has_entity"

    def __init__(self, wanted: WantedEntity) -> None:
        text = F("text") if wanted.mention else Value("")
        super().__init__(
            text, F("final__entities"), Value(json.dumps(vars(wanted))), output_field=BooleanField()
        )
        self.wanted = wanted

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        (text, _none), (entities, _none) = map(compiler.compile, self.source_expressions[:2])
        wanted, label = self.wanted, "(e ->> 'label')::bigint = ANY(%s::bigint[])"
        conditions, params = [label], list[Any]([list(wanted.labels)])
        if wanted.mention:
            start, length = "(e ->> 'start')::int", len(wanted.mention)
            conditions.append(
                f"(e ->> 'end')::int - {start} = {length} AND substr({text}, {start} + 1, {length}) = %s"
            )
            params.append(wanted.mention)
        if wanted.attribute:
            conditions.append(f"coalesce(e -> 'attributes' ->> %s::text = %s, {label})")
            params += [wanted.attribute, wanted.value, list(wanted.by_default)]
        return (
            f"EXISTS (SELECT FROM jsonb_array_elements({entities}) e WHERE {' AND '.join(conditions)})",
            params,
        )


class EntityCount(Func):
    """The number of entities in the final revision."""

    function = "json_array_length"

    def __init__(self) -> None:
        super().__init__(F("final__entities"), output_field=IntegerField())

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, function="jsonb_array_length")


def has_label(column: str, ids: Sequence[int]) -> Q:
    """Match where a list of rows has one of these labels. It is read as text, which is quickest."""
    # Each database spaces and orders that text in its own way.
    text = Replace(Cast(column, TextField()), Value(" "), Value(""), output_field=TextField())
    text = Replace(text, Value("}"), Value(","), output_field=TextField())
    return Q(*(Contains(text, f'"label":{pk},') for pk in ids), Q(pk=None), _connector=Q.OR)
