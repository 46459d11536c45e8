"""A sentence a line as word/tag, with [brackets]tag around compounds, as in the People's Daily and MSRA corpora."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from extraction.errors import Refused, gettext_noop
from extraction.formats.losses import detailed
from extraction.formats.tagged.tag_spelling import BARE, spelling_of, standard_tags
from extraction.formats.tagged.tokens import join_tokens, locate_tokens, tagged_spans
from extraction.records import check_span, check_text
from extraction.spans import Example, Span

_ = gettext_noop
_WORD = re.compile(
    r"(?P<opens>\[(?!/))?(?P<word>.+?)/(?P<tag>[A-Za-z][\w.-]{0,40})(?:\]/?(?P<closes>[A-Za-z]\w{0,40}))?"
)
_ID = re.compile(r"\d{8}(-\d+){2,4}")
# Among parts of speech: people, places and organisations.
_NAMES = re.compile(r"n[rst][a-z]{0,2}|PER|LOC|ORG|TIME")
_PARTS_OF_SPEECH = {"n", "v", "p", "u", "w"}
_LABELS, _SPEECH = "labels", "speech"


def _words(line: str) -> list[re.Match[str]]:
    words = []
    for piece in line.split():
        if not (found := _WORD.fullmatch(piece)):
            raise Refused("bad_tag", _("Expected word/tag, but found “%(found)s”."), found=piece[:80])
        words.append(found)
    return words


def _joins_surname(surname: re.Match[str], word: re.Match[str]) -> bool:
    """The People's Daily writes a surname and a given name as two words."""
    if (surname["tag"], word["tag"]) == ("nrf", "nrg"):
        return True
    single = len(surname["word"]) == 1 or surname["word"] in (
        "欧阳",
        "司马",
        "诸葛",
        "上官",
        "皇甫",
        "司徒",
        "慕容",
    )
    return single and surname["tag"] == word["tag"] == "nr" and len(word["word"]) <= 2


def _named_words(words: Sequence[re.Match[str]], kind: str, notes: Counter[str]) -> list[Span]:
    """Find the entities, counted in words."""
    spans: list[Span] = []
    opened = []
    for at, word in enumerate(words):
        if word["opens"]:
            opened.append(at)
        if (
            kind == _SPEECH
            and spans
            and (spans[-1].start, spans[-1].end) == (at - 1, at)
            and _joins_surname(words[at - 1], word)
        ):
            spans[-1] = Span(at - 1, at + 1, "nr")
        elif _NAMES.fullmatch(word["tag"]) if kind == _SPEECH else word["tag"] not in ("o", "O"):
            spans.append(Span(at, at + 1, word["tag"]))
        elif word["tag"] == "nz" and not opened:
            notes[detailed(_("Other proper nouns, not taken as entities"), "nz")] += 1
        if word["closes"] and opened:
            start = opened.pop()
            if kind != _SPEECH or _NAMES.fullmatch(word["closes"]):
                spans.append(Span(start, at + 1, word["closes"]))
            elif word["closes"] == "nz":
                notes[detailed(_("Other proper nouns, not taken as entities"), "nz")] += 1
        elif word["closes"]:
            opened.append(at)
            break
    if opened:
        message = _("“%(mark)s” has no partner. Close each entity that is opened.")
        raise Refused("bad_markup", message, mark=words[opened[-1]][0][:80])
    return spans


def _parse(kind: str, notes: Counter[str], line: str) -> Example:
    words, key = _words(line), None
    if _ID.fullmatch(words[0]["word"]):
        key, words = words[0]["word"], words[1:]
    tokens = [word["word"] for word in words]
    text = check_text(join_tokens(tokens))
    places = locate_tokens(text, tokens)
    if kind not in (_LABELS, _SPEECH):
        return Example(
            text, tagged_spans(text, places, standard_tags([w["tag"] for w in words], kind), notes), id=key
        )
    spans = {
        Span(places[s.start][0], places[s.end - 1][1], s.label) for s in _named_words(words, kind, notes)
    }
    return Example(text, [check_span(text, span) for span in sorted(spans)], id=key)


def parser_for(lines: Sequence[str]) -> Callable[[Counter[str], str], Example] | None:
    """Give the parser of lines such as these. None if they are not word/tag."""
    pieces = [piece for line in lines for piece in line.split()]
    tags = [found["tag"] for piece in pieces if len(piece) < 2000 and (found := _WORD.fullmatch(piece))]
    if len(tags) < len(pieces) * 0.9 or len(tags) < len(lines) * 2:  # a list of paths has one a line
        return None
    spelling = spelling_of(tags)
    if spelling and (spelling != BARE or "O" in tags):  # Stanford's Mira/PERSON Holt/PERSON is one entity
        return partial(_parse, spelling)
    if _PARTS_OF_SPEECH.intersection(tags):
        return partial(_parse, _SPEECH)
    return partial(_parse, _LABELS) if "o" in tags or "O" in tags else None
