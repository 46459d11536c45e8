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
        self.file = ""  # inside an archive
        self.in_array = False  # then `line` counts records
        self.causes: list[Refused] = []

    def at(self, *, line: int | None = None, field: str | None = None) -> "Refused":
        """Say where the error stands."""
        self.line, self.field = line or self.line, field or self.field
        return self

    def because(self, causes: list["Refused"]) -> "Refused":
        """Attach the errors that caused this one."""
        self.causes = causes
        return self

    def explain(self, translate: Callable[[str], str] = str) -> str:
        """Write this error alone, as a sentence."""
        message = translate(self.template) % self.values
        if self.line is not None:
            line, record = (
                gettext_noop("Line %(line)s: %(message)s"),
                gettext_noop("Record %(line)s: %(message)s"),
            )
            message = translate(record if self.in_array else line) % {"line": self.line, "message": message}
        return f"{self.file}: {message}" if self.file else message

    def report(self, translate: Callable[[str], str] = str) -> str:
        """Write this error and its causes, one a line."""
        return "\n".join(error.explain(translate) for error in [self, *self.causes])

    def to_json(self) -> dict[str, Any]:
        """Write the error untranslated, to be stored."""
        place = {"line": self.line, "field": self.field, "file": self.file, "in_array": self.in_array}
        causes = [cause.to_json() for cause in self.causes]
        return {"code": self.code, "template": self.template, "values": self.values, "causes": causes} | place

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Refused":
        """Read a stored error."""
        error = cls(stored["code"], stored["template"], **stored["values"])
        error.file, error.in_array = stored["file"], stored["in_array"]
        causes = [cls.from_json(cause) for cause in stored["causes"]]
        return error.at(line=stored["line"], field=stored["field"]).because(causes)
