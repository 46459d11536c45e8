"""Tables as lines of JSON that either database can take, under the models of any release."""

import base64
from collections.abc import Iterable, Iterator
from typing import Any

import orjson
from django.apps import apps
from django.db import connection, models
from django.db.migrations.loader import MigrationLoader
from django.db.models.functions import Cast

from annotator.web.rows import insert_rows
from extraction.chunks import chunks

Migration = tuple[str, str]  # an app's label, and a name
Model = type[models.Model]
_PASSING = {"jobs.Worker", "accounts.LoginAttempt"}
_NOT_JSON_VALUES = (models.DateField, models.UUIDField, models.BinaryField, models.DecimalField)


def applied_migrations() -> list[Migration]:
    """List the migrations that this database has had."""
    loader = MigrationLoader(connection)
    return sorted(key for key in loader.applied_migrations if key in loader.graph.nodes)


def models_after(migrations: list[Migration]) -> list[Model]:
    """List our lasting models, as those migrations left them."""
    ours = {app.label for app in apps.get_app_configs() if app.name.startswith("annotator.")}
    state = MigrationLoader(None).project_state(migrations)
    return [m for m in state.apps.get_models() if m._meta.app_label in ours and m._meta.label not in _PASSING]


def dump(model: Model) -> Iterator[bytes]:
    """Write a table. The column names, then a line a row. JSON columns stay text, which is exact and far quicker."""
    fields = model._meta.concrete_fields
    yield orjson.dumps([field.attname for field in fields]) + b"\n"
    columns = [
        Cast(field.attname, models.TextField()) if isinstance(field, models.JSONField) else field.attname
        for field in fields
    ]
    for row in model._base_manager.order_by("pk").values_list(*columns).iterator(200):
        yield orjson.dumps(row, lambda binary: base64.b64encode(binary).decode()) + b"\n"


def load(model: Model, lines: Iterable[bytes]) -> int:
    """Read a table back. Returns the number of rows."""
    lines, count = iter(lines), 0
    columns = orjson.loads(next(lines))
    known = {field.attname: field for field in model._meta.concrete_fields}
    fields = [known[name] for name in columns]
    special = [(place, field) for place, field in enumerate(fields) if isinstance(field, _NOT_JSON_VALUES)]

    def row(line: bytes) -> tuple[Any, ...]:
        values = orjson.loads(line)
        for place, field in special:
            values[place] = field.get_db_prep_save(field.to_python(values[place]), connection)
        return tuple(values)

    for some in chunks(lines, 2**22, len):
        insert_rows(model, columns, map(row, some))
        count += len(some)
    return count


def advance_ids(loaded: Iterable[Model]) -> None:
    """Move the id sequences on.

    Past the rows, and never back: a running server caches by id. SQLite does both by itself.
    """
    if connection.vendor != "postgresql":
        return
    with connection.cursor() as cursor:
        for model in loaded:
            if key := model._meta.auto_field:
                table = connection.ops.quote_name(model._meta.db_table)
                cursor.execute(
                    f"SELECT setval(s, greatest(nextval(s), (SELECT max({key.column}) FROM {table})))"
                    " FROM pg_get_serial_sequence(%s, %s) AS s",
                    [table, key.column],
                )
