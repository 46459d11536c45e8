"""Querysets that are compiled to SQL once. In the annotator's loop, compiling costs more than the database does.

A function under `@prepared` builds an ordinary queryset. Its positional arguments choose the SQL, and must
have few values. Its keyword arguments are numbers, strings or times: the function sees placeholders, so it can hand them to
filters but cannot look at them. None matches nothing there, as in SQL. Anything else in it is fixed for good.

`update` and `store` do the same for the loop's writes. docs/benchmarks.md has what that saves.
"""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from datetime import datetime
from functools import cache, wraps
from typing import Any, cast

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import QuerySet
from django.db.models.sql import InsertQuery, UpdateQuery

Statement = tuple[str, Sequence[Any]]


class _Slot(models.Expression):
    def __init__(self, name: str) -> None:
        super().__init__(models.Field())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


def _slots(names: Sequence[str]) -> dict[str, Any]:
    return {name: _Slot(name) for name in names}


def _filled(statement: Statement, values: Mapping[str, Any]) -> Statement:
    sql, params = statement
    return sql, [values[each.name] if isinstance(each, _Slot) else each for each in params]


def _for_filter(value: Any, connection: Any) -> Any:
    return connection.ops.adapt_datetimefield_value(value) if isinstance(value, datetime) else value


def _write(model: type[models.Model], statement: Statement, values: Mapping[str, Any]) -> list[Any]:
    connection, meta = connections[DEFAULT_DB_ALIAS], cast(Any, model._meta)
    stored = {
        name: meta.get_field(name).get_db_prep_save(value, connection) for name, value in values.items()
    }
    with connection.cursor() as cursor:
        cursor.execute(*_filled(statement, stored))
        return list(cursor.fetchall()) if cursor.description else []


def prepared[**P, Row](build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Compile a function's queryset once. The function then gives the rows."""
    builder: Callable[..., Any] = build

    @cache
    def compiled(shape: tuple[Any, ...], names: tuple[str, ...]) -> tuple[Any, Any, Statement]:
        rows = builder(*shape, **_slots(names))
        compiler = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        statement = compiler.as_sql()
        converters = compiler.get_converters([column[0] for column in compiler.select])
        compiler.get_converters = lambda columns: converters
        return rows, compiler, statement

    @wraps(build)
    def run(*shape: P.args, **values: P.kwargs) -> list[Row]:
        rows, compiler, statement = compiled(shape, tuple(values))
        # Copies, since threads share the originals. Django then runs it and makes the rows as it always does.
        compiler, stand_in = copy(compiler), rows.__class__(rows.model, copy(rows.query))
        compiler.connection = connection = connections[DEFAULT_DB_ALIAS]
        adapted = {name: _for_filter(value, connection) for name, value in values.items()}
        compiler.as_sql = lambda: _filled(statement, adapted)
        stand_in.query.get_compiler = lambda using: compiler
        stand_in._fields = rows._fields
        return list(rows._iterable_class(stand_in))

    return run


def first[Row](rows: Sequence[Row]) -> Row | None:
    """Give the first row, or None."""
    return rows[0] if rows else None


@cache
def _update(model: type[models.Model], names: tuple[str, ...], computed: tuple[Any, ...]) -> Statement:
    query: Any = model._base_manager.filter(pk=_Slot("id")).query.chain(UpdateQuery)
    query.add_update_values(_slots(names) | dict(computed))
    statement: Statement = query.get_compiler(DEFAULT_DB_ALIAS).as_sql()
    return statement


def update(model: type[models.Model], pk: int, **values: Any) -> None:
    """Update one row. A foreign key takes an id. An expression becomes part of the SQL, so must not vary."""
    computed = tuple(each for each in values.items() if hasattr(each[1], "resolve_expression"))
    _write(model, _update(model, tuple(values), computed), values | {"id": pk})


@cache
def _insert(model: type[models.Model]) -> tuple[list[Any], Statement]:
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    query: Any = InsertQuery(model)
    query.insert_values(fields, [model(**_slots([field.attname for field in fields]))], raw=True)
    compiler = query.get_compiler(DEFAULT_DB_ALIAS)
    compiler.returning_fields = [model._meta.pk]
    return fields, compiler.as_sql()[0]


def store(row: models.Model, *changed: str) -> None:
    """Save without signals: all of a new row, or these attributes of an old one."""
    if row.pk is not None:
        update(type(row), row.pk, **{name: getattr(row, name) for name in changed})
        return
    fields, statement = _insert(type(row))
    ((row.pk,),) = _write(
        type(row), statement, {field.attname: field.pre_save(row, True) for field in fields}
    )
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
