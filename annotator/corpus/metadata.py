"""Matching documents by metadata. A key is only ever text, and a value is compared as text, so 7 matches "7"."""

import json
from collections.abc import Mapping
from typing import Any

from django.db.backends.signals import connection_created
from django.db.models import F, Func, QuerySet, TextField, Value
from django.db.models.lookups import Exact
from django.dispatch import receiver

from annotator.corpus.models import Document
from extraction import exact_json


def value_as_text(value: Any) -> str | None:
    """Write a metadata value as filters and reports compare it. JSON's null is no value."""
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@receiver(connection_created)
def _teach_sqlite(connection: Any, **details: Any) -> None:
    def meta_value(meta: str, key: str) -> str | None:
        return value_as_text(exact_json.loads(meta).get(key))

    def meta_order(meta: str, key: str) -> float | str | None:
        value = json.loads(meta, parse_int=float).get(key)
        return value if isinstance(value, float) else value_as_text(value)

    if connection.vendor == "sqlite":
        connection.connection.create_function("meta_order", 2, meta_order, deterministic=True)
        connection.connection.create_function("meta_value", 2, meta_value, deterministic=True)


class MetaValue(Func):
    """A document's value for one key, as text. Django's own lookups read a key as a path, and 2023 as an index."""

    function = "meta_value"

    def __init__(self, key: str) -> None:
        super().__init__(F("meta"), Value(key), output_field=TextField())

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="(%(expressions)s::text)", arg_joiner=" ->> ")


class MetaOrder(MetaValue):
    """The same to sort by, so that 9 comes before 10."""

    function = "meta_order"

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="(%(expressions)s::text)", arg_joiner=" -> ")


def with_metadata(documents: QuerySet[Document], wanted: Mapping[str, str]) -> QuerySet[Document]:
    """Keep the documents that have all of these values."""
    for key, value in wanted.items():
        documents = documents.filter(Exact(MetaValue(key), value))
    return documents
