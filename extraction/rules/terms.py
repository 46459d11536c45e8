"""Term lists: a term a line, and whatever follows a tab (a frequency, say) is ignored."""

from collections.abc import Iterable

from extraction.errors import Refused, gettext_noop
from extraction.records import check_storable

_ = gettext_noop
MAX_TERMS = 1_000_000
MAX_TERM = 200


def read_terms(lines: Iterable[tuple[int, str]]) -> list[str]:
    """Read numbered lines as terms."""
    terms: dict[str, None] = {}
    for number, line in lines:
        term = line.strip().partition("\t")[0].strip()
        if len(term) > MAX_TERM:
            message = _("A term may have %(limit)s characters. Write one term a line.")
            raise Refused("term_too_long", message, limit=MAX_TERM).at(line=number)
        if term:
            terms[check_storable(term, "terms")] = None
        if len(terms) > MAX_TERMS:
            raise Refused("too_many_terms", _("A list may have %(limit)s terms. Split it."), limit=MAX_TERMS)
    if not terms:
        raise Refused("no_terms", _("The list has no terms. Write one term a line.")).at(field="terms")
    return list(terms)
