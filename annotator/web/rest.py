"""The API's conventions: one shape of error, one shape of list, and validated input."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NotRequired, TypedDict, cast

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied, RequestDataTooBig
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, JsonResponse
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions, serializers
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.web.errors import error_body, status_of
from extraction.errors import Refused, gettext_noop


class Input(serializers.Serializer[Any]):
    """The shape of a request. Services check what the values mean."""

    @classmethod
    def read(cls, data: Any, *, partial: bool = False) -> dict[str, Any]:
        """Validate a request's data, and give its values."""
        serializer = cls(data=data, partial=partial)
        serializer.is_valid(raise_exception=True)
        return cast(dict[str, Any], serializer.validated_data)

    @classmethod
    def read_form(cls, data: Any) -> dict[str, Any]:
        """Validate a page's small form, and give its values. An error names the field by its label."""
        serializer = cls(data=data)
        if not serializer.is_valid():
            raise exceptions.ValidationError(
                {str(serializer.fields[name].label): errors for name, errors in serializer.errors.items()}
            )
        return cast(dict[str, Any], serializer.validated_data)


class ListOf[Row](TypedDict):
    results: list[Row]
    next: str | None


class Error(TypedDict):
    code: str
    message: str
    field: NotRequired[str]
    line: NotRequired[int]
    file: NotRequired[str]
    causes: NotRequired[list[Error]]


@dataclass(frozen=True)
class Operation:
    """Declares one method of the `@api_view` below it. schema.py hands these to drf-spectacular on first use."""

    method: str
    gives: Any = None  # a TypedDict, `bytes` for a file, or None for a 204
    takes: Any = None  # the body, or a GET's or a DELETE's query
    status: int = 200
    paging: bool = False
    or_nothing: bool = False  # it may also answer 204

    def __call__[View](self, view: View) -> View:
        view.__dict__.setdefault("operations", []).append(self)
        return view


class _Cursor(CursorPagination):
    page_size = 100
    page_size_query_param = "limit"
    max_page_size = 1000


def paged(
    request: Request,
    rows: QuerySet[Any],
    show: Callable[[Any], Any],
    ordering: str = "id",
    keep: Callable[[list[Any]], list[Any]] = list,
) -> Response:
    """Answer with one page of rows, and the address of the next."""
    cursor = _Cursor()
    cursor.ordering = ordering
    page = cursor.paginate_queryset(rows, request) or []
    return Response({"results": [show(row) for row in keep(page)], "next": cursor.get_next_link()})


def listed(results: list[Any]) -> Response:
    """Answer with a list that is always short enough for one page."""
    return Response({"results": results, "next": None})


def _field_errors(detail: Any, field: str = "") -> Iterator[dict[str, str]]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _field_errors(inner, f"{field}.{name}" if field else str(name))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _field_errors(inner, field)
    else:
        yield {"code": detail.code, "field": field, "message": f"{field}: {detail}"}


def as_refusal(error: exceptions.ValidationError) -> Refused:
    """Say what is wrong with a page's input, by its first fault."""
    fault = next(_field_errors(error.detail))
    message = gettext_noop("“%(name)s” is missing or not valid. %(cause)s")
    return Refused("bad_input", message, name=fault["field"], cause=fault["message"].partition(": ")[2])


def _not_found() -> dict[str, str]:
    return {
        "code": "not_found",
        "message": _("There is nothing here, or it is in a project that you are not in."),
    }


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """Give every error of the API one shape."""
    match error:
        case Refused():
            return Response(error_body(error), status_of(error))
        case Http404():
            return Response(_not_found(), 404)
        case PermissionDenied():
            return Response({"code": "permission_denied", "message": str(error)}, 403)
        case RequestDataTooBig():
            return Response(
                {"code": "too_large", "message": _("The request is too large. Send it in parts.")}, 413
            )
        case RecursionError():
            return Response({"code": "parse_error", "message": _("The JSON is nested too deeply.")}, 400)
        case exceptions.ValidationError():
            first, *others = _field_errors(error.detail)
            return Response(first | ({"causes": others} if others else {}), 400)
        case exceptions.APIException():
            headers = {"WWW-Authenticate": "Bearer"} if error.status_code == 401 else None
            return Response(
                {"code": error.get_codes(), "message": str(error)}, error.status_code, headers=headers
            )
    return None


@csrf_exempt
@login_not_required
def no_such_route(request: HttpRequest) -> JsonResponse:
    """Answer 404 in the API's shape."""
    return JsonResponse(_not_found(), status=404)
