"""Forms that hand their values to a service, and show its refusal beside the field."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from annotator.web.rest import Input
from extraction.errors import Refused


def number_field(shape: type[Input], name: str, **options: Any) -> forms.IntegerField:
    """Make a page's field for a number that the API also takes, with the API's limits and default."""
    declared = cast(serializers.IntegerField, shape().fields[name])
    initial = declared.default if isinstance(declared.default, int) else None
    return forms.IntegerField(
        min_value=declared.min_value, max_value=declared.max_value, initial=initial, **options
    )


class Form(forms.Form):
    """Fields named in `advanced` are folded away by site/form.html."""

    advanced: tuple[str, ...] = ()

    @classmethod
    def of(cls, request: HttpRequest, **options: Any) -> Any:
        """Make the form, bound to the request if that is a POST."""
        posted = request.method == "POST"
        return cls(
            request.POST if posted else None, request.FILES if posted else None, label_suffix="", **options
        )

    def valid_data(self) -> dict[str, Any]:
        """Give the values of a form that has no page of its own to show errors on, or refuse with its first."""
        if not self.is_valid():
            raise ValidationError(
                {str(self[name].label): str(errors[0]) for name, errors in self.errors.items()}
            )
        return self.cleaned_data

    def set_choices(self, name: str, choices: Iterable[tuple[Any, Any]]) -> None:
        """Set a field's choices."""
        cast(forms.ChoiceField, self.fields[name]).choices = list(choices)

    @property
    def advanced_has_errors(self) -> bool:
        return any(name in self.errors for name in self.advanced)

    @contextmanager
    def showing_refusals(self) -> Iterator[None]:
        """Show a refusal beside its field.

        On a refusal the block ends, and the view goes on to render the form with what was typed.
        """
        try:
            yield
        except Refused as error:
            self.add_error(error.field if error.field in self.fields else None, error.report(gettext))
