"""Querysets that are compiled to SQL once. In the annotator's loop, compiling costs more than the database does.

A function under `@prepared` builds an ordinary queryset. Its positional arguments choose the SQL, and must
have few values. Its keyword arguments are the parameters: the function sees placeholders, so it can hand them to
filters but cannot look at them. None matches nothing there, as in SQL. Anything else in it is fixed for good.
"""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from datetime import datetime
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import QuerySet
from django.db.models.sql import InsertQuery, UpdateQuery

P = ParamSpec("P")
Row = TypeVar("Row")
Statement = tuple[str, Sequence[Any]]


class _Slot(models.Expression):
    def __init__(self, name: str) -> None:
        super().__init__(models.Field())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


def _slots(names: Sequence[str]) -> dict[str, Any]:
    return {name: _Slot(name) for name in names}


def _filled(statement: Statement, values: Mapping[str, Any]) -> Statement:
    operations = connections[DEFAULT_DB_ALIAS].ops

    def adapted(value: Any) -> Any:
        if isinstance(value, datetime):
            return operations.adapt_datetimefield_value(value)
        return operations.adapt_json_value(value, None) if isinstance(value, list | dict) else value

    sql, params = statement
    return sql, [adapted(values[each.name]) if isinstance(each, _Slot) else each for each in params]


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """The function then gives the rows."""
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
        compiler.connection = connections[DEFAULT_DB_ALIAS]
        compiler.as_sql = lambda: _filled(statement, values)
        stand_in.query.get_compiler = lambda using: compiler
        stand_in._fields = rows._fields
        return list(rows._iterable_class(stand_in))

    return run


def first(rows: Sequence[Row]) -> Row | None:
    return rows[0] if rows else None


@cache
def _update(model: type[models.Model], names: tuple[str, ...], computed: tuple[Any, ...]) -> Statement:
    query: Any = model._base_manager.filter(pk=_Slot("pk")).query.chain(UpdateQuery)
    query.add_update_values(_slots(names) | dict(computed))
    statement: Statement = query.get_compiler(DEFAULT_DB_ALIAS).as_sql()
    return statement


def update(model: type[models.Model], pk: int, **values: Any) -> None:
    """Of one row. The values are plain, ids for foreign keys and lists or dicts for JSON, or else fixed expressions."""
    computed = tuple(each for each in values.items() if isinstance(each[1], models.Expression))
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(*_filled(_update(model, tuple(values), computed), values | {"pk": pk}))


@cache
def _insert(model: type[models.Model]) -> tuple[list[Any], Statement]:
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    query: Any = InsertQuery(model)
    query.insert_values(fields, [model(**_slots([field.attname for field in fields]))], raw=True)
    compiler = query.get_compiler(DEFAULT_DB_ALIAS)
    compiler.returning_fields = [model._meta.pk]
    return fields, compiler.as_sql()[0]


def store(row: models.Model, *changed: str) -> None:
    """As `save` does, without its signals: all of a new row, or these attributes of an old one."""
    if row.pk is not None:
        update(type(row), row.pk, **{name: getattr(row, name) for name in changed})
        return
    fields, statement = _insert(type(row))
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(*_filled(statement, {field.attname: field.pre_save(row, True) for field in fields}))
        ((row.pk,),) = cursor.fetchall()
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
