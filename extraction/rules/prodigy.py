"""Prodigy's and spaCy's pattern files, as term lists."""

import re
from typing import Any

from extraction.errors import Refused, gettext_noop
from extraction.formats import Source, good_rows
from extraction.formats.base import objects
from extraction.formats.tagged.tokens import join_tokens
from extraction.records import check_name, expect
from extraction.rules.terms import read_terms

_ = gettext_noop
_WORDINGS = ("lower", "text", "orth")
_JSON = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*[{\[]")  # in UTF-8, or UTF-16
_LOOSE = re.compile(r" (?=['’.,!-])|(?<=-) ")  # blanks that only the tokenizer put there


def is_pattern_file(source: Source) -> bool:
    """Say whether the source is a file of Prodigy's patterns."""
    if not _JSON.match(source.start):  # it may be no text at all
        return False
    return any(
        {"label", "pattern"} <= record.keys() and "text" not in record for record in source.head_records
    )


def _terms(pattern: Any) -> tuple[bool, list[str]]:
    """Whether it ignores case, and its spellings; none if it asks for more than wording."""
    if type(pattern) is str:
        return False, [pattern]
    tokens = [{key.lower(): value for key, value in token.items()} for token in objects(pattern, "pattern")]
    words = [
        value for token in tokens for key, value in token.items() if key in _WORDINGS and type(value) is str
    ]
    if not words or len(words) != len(tokens) or any(len(token) > 1 for token in tokens):
        return False, []
    spaced = join_tokens(words)
    return any("lower" in token for token in tokens), [spaced, _LOOSE.sub("", spaced)]


def _parse(line: int, record: Any) -> tuple[str, bool, list[str]] | Refused:
    try:
        if isinstance(record, Refused):
            raise record
        return check_name(expect(record, dict, "record").get("label")), *_terms(record.get("pattern"))
    except Refused as error:
        return error.at(line=line)


def read_patterns(source: Source) -> dict[tuple[str, bool], list[str]]:
    """Read the terms of each label, apart by whether they ignore case."""
    lists: dict[tuple[str, bool], list[str]] = {}
    for label, folds, terms in good_rows((_parse(*item) for item in source.records()), source.name):
        if terms:
            source.notes[_("Patterns made into terms")] += 1
            lists.setdefault((label, folds), []).extend(terms)
        else:
            source.notes[_("Patterns that ask for more than wording, left out")] += 1
    return {key: read_terms(enumerate(terms, 1)) for key, terms in lists.items()}
