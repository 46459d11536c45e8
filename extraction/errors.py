"""The one kind of error that users are meant to read."""

from collections.abc import Callable
from typing import Any


def gettext_noop(message: str) -> str:
    """Mark a message for the catalogue; it is translated when shown, in the reader's language."""
    return message


class Refused(Exception):
    """Input or an action that cannot be accepted.

    `code` is stable, for programs. `template` names the values and the way out. The two travel
    apart from `values`, so that an error stored by a worker can be shown in any language.
    """

    def __init__(self, code: str, template: str, /, **values: Any) -> None:
        super().__init__(template % values)
        self.code, self.template, self.values = code, template, values
        self.line: int | None = None
        self.field: str | None = None
        self.causes: list[Refused] = []

    def at(self, *, line: int | None = None, field: str | None = None) -> "Refused":
        self.line, self.field = line or self.line, field or self.field
        return self

    def because(self, causes: list["Refused"]) -> "Refused":
        self.causes = causes
        return self

    def explain(self, translate: Callable[[str], str] = str) -> str:
        """This error alone, as a sentence."""
        message = translate(self.template) % self.values
        if self.line is None:
            return message
        return translate(gettext_noop("Line %(line)s: %(message)s")) % {"line": self.line, "message": message}

    def report(self, translate: Callable[[str], str] = str) -> str:
        """This error and its causes, one a line."""
        return "\n".join(error.explain(translate) for error in [self, *self.causes])

    def to_json(self) -> dict[str, Any]:
        place = {"line": self.line, "field": self.field}
        causes = [cause.to_json() for cause in self.causes]
        return {"code": self.code, "template": self.template, "values": self.values, "causes": causes} | place

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Refused":
        error = cls(stored["code"], stored["template"], **stored["values"])
        causes = [cls.from_json(cause) for cause in stored["causes"]]
        return error.at(line=stored["line"], field=stored["field"]).because(causes)
