"""Inserting many rows with no model instances, which cost more than the database does."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection, models


def _default(field: models.Field[Any, Any], blank: models.Model) -> Any:
    value = field.pre_save(blank, True)
    if isinstance(field, models.JSONField) and value is not None:
        return json.dumps(value)
    return field.get_db_prep_save(value, connection)


def insert_rows(model: type[models.Model], columns: Sequence[str], rows: Iterable[tuple[Any, ...]]) -> None:
    """Insert many rows. `columns` are attribute names, with JSON given as text. The other fields get their defaults."""
    blank = model()
    others = [f for f in model._meta.concrete_fields if f.attname not in columns and not f.primary_key]
    defaults = tuple(_default(field, blank) for field in others)
    names = [connection.ops.quote_name(name) for name in (*columns, *(field.attname for field in others))]
    target = f"{connection.ops.quote_name(model._meta.db_table)} ({', '.join(names)})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":  # there, executemany is a statement a row
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row + defaults)
        else:
            marks = ", ".join(["%s"] * len(names))
            cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", [row + defaults for row in rows])


def next_ids(model: type[models.Model], count: int) -> list[int]:
    """Reserve ids. For rows that point at each other. Insert them in this transaction, and before asking again."""
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT pg_get_serial_sequence(%s, 'id')", [table])
            query = "SELECT array(SELECT nextval(%s::regclass) FROM generate_series(1, %s))"
            cursor.execute(query, [cursor.fetchone()[0], count])
            return list(cursor.fetchone()[0])
        cursor.execute("SELECT coalesce(max(seq), 0) + 1 FROM sqlite_sequence WHERE name = %s", [table])
        (first,) = cursor.fetchone()
        return list(range(first, first + count))


def refresh_statistics(*changed: type[models.Model]) -> None:
    """Update the planner's statistics.

    After many inserts. Until then PostgreSQL takes a new project for empty, and picks plans that take hours.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {', '.join(model._meta.db_table for model in changed)}")
