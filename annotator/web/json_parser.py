"""The API's JSON parser. It refuses, in one place, what no database or response could hold."""

import re
from collections.abc import Mapping
from typing import IO, Any

import orjson
from django.utils.translation import gettext_noop as _
from rest_framework.parsers import BaseParser

from extraction.errors import Refused

_ESCAPED_NUL = re.compile(rb"(?<!\\)(?:\\\\)*\\u0000")


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        """Parse a request's body, which Django refuses past DATA_UPLOAD_MAX_MEMORY_SIZE."""
        assert parser_context is not None
        body = parser_context["request"].body
        unstorable = _("The request holds a NUL or half of a surrogate pair. Remove that character.")
        if b"\\u0000" in body and _ESCAPED_NUL.search(body):
            raise Refused("unstorable_character", unstorable)
        try:
            return orjson.loads(body)
        except orjson.JSONDecodeError as error:
            if "surrogate" in error.msg:
                raise Refused("unstorable_character", unstorable) from error
            message = _("The request is not valid JSON in UTF-8 (%(cause)s).")
            raise Refused("parse_error", message, cause=str(error)) from error
