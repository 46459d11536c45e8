"""The API's conventions: one shape of error, one shape of list, and validated input."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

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
        serializer = cls(data=data, partial=partial)
        serializer.is_valid(raise_exception=True)
        return cast(dict[str, Any], serializer.validated_data)


View = TypeVar("View")


def declare(
    *, takes: type[Input] | None = None, gives: Any = None, status: int = 200
) -> Callable[[View], View]:
    """Put it above `@api_view`, for the OpenAPI schema. `gives` is an example of the answer: a list of one for
    a paged list, `bytes` for a file. `takes` is the body, or the query of a view with no body."""

    def mark(view: Any) -> Any:
        view.cls.declared = {"takes": takes, "gives": gives, "status": status}
        return view

    return mark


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
    cursor = _Cursor()
    cursor.ordering = ordering
    page = cursor.paginate_queryset(rows, request) or []
    return Response({"results": [show(row) for row in keep(page)], "next": cursor.get_next_link()})


def listed(results: list[Any]) -> Response:
    """A list that is always short enough for one page."""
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
    return JsonResponse(_not_found(), status=404)
