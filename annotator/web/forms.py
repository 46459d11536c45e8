"""Forms that hand their values to a service, and show its refusal beside the field."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext

from extraction.errors import Refused


class Form(forms.Form):
    """Fields named in `advanced` are folded away by site/form.html."""

    advanced: tuple[str, ...] = ()

    @classmethod
    def of(cls, request: HttpRequest, **options: Any) -> Any:
        """Bound to the request if that is a POST."""
        posted = request.method == "POST"
        return cls(
            request.POST if posted else None, request.FILES if posted else None, label_suffix="", **options
        )

    def set_choices(self, name: str, choices: Iterable[tuple[Any, Any]]) -> None:
        cast(forms.ChoiceField, self.fields[name]).choices = list(choices)

    @property
    def advanced_has_errors(self) -> bool:
        return any(name in self.errors for name in self.advanced)

    @contextmanager
    def showing_refusals(self) -> Iterator[None]:
        """On a refusal the block ends, and the view goes on to render the form with what was typed."""
        try:
            yield
        except Refused as error:
            self.add_error(error.field if error.field in self.fields else None, error.report(gettext))
