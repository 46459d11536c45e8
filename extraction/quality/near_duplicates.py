"""Finding the texts that give a protected text away: near copies, longer texts that hold it, and pieces of it.

Short runs of characters find the candidates, and an alignment decides. Wording that many texts share is
boilerplate: a match must also have what is left of the protected text without it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from statistics import median_low, mode

from ahocorasick_rs import AhoCorasick, Implementation

from extraction.text import bare, is_unspaced

MANY = 20  # different texts: what more of them share is boilerplate
MANY_PROTECTED = 2  # the same among the protected texts, which are known to be different documents
ALMOST_ALL = 0.9  # what a text with little wording of its own must share
# Lengths in runs, from which a protected text that stands whole in many others is a reprint and no template:
REPRINTED = 10  # where it makes up half of each
DISTINCTIVE = 20  # however long they are
PIECE = 5  # of a protected text's own wording, that a shorter text must have to be a piece of it
SHORT = 300  # characters, up to which a text is quicker to compare whole than to align

# The shares that a byline or a source line may take at a reprint's start and at its end.
OWN_ENDS = ((0.15, 0), (0, 0.15), (0.1, 0.1))


@dataclass(frozen=True)
class _Protected:
    text: str
    run: int
    own: int  # a bit for each place that no boilerplate covers

    @cached_property
    def formulaic(self) -> bool:
        return self.own.bit_count() < min(4 * self.run, len(self.text) / 2)

    @cached_property
    def runs_needed(self) -> int:
        return 1 if self.formulaic else self.own.bit_count() // (2 * self.run)

    @cached_property
    def own_wording(self) -> str:
        return "".join(character for at, character in enumerate(self.text) if self.own >> at & 1)

    @cached_property
    def pieces(self) -> dict[str, int]:
        """Cut in one more piece than it may have changes, so that one stays whole. Each with its start."""
        size = len(self.text) // (int(len(self.text) * (1 - ALMOST_ALL)) + 1)
        return {self.text[at : at + size]: at for at in range(0, len(self.text) - size + 1, size)}


def _bits(start: int, length: int) -> int:
    return ((1 << max(length, 0)) - 1) << start


def _run_length(text: str) -> int:
    return 3 if is_unspaced(text) else 7


def _runs(text: str, length: int) -> list[str]:
    return [text[at : at + length] for at in range(len(text) - length + 1)]


class _Finder[T]:
    """Finds words in a text, each with a value of its own."""

    def __init__(self, values: Iterable[tuple[str, T]]) -> None:
        words = dict(values)
        self._values = list(words.values())
        # Not pyahocorasick, which is several times slower on Chinese; see rules/automata.py.
        self._trie = AhoCorasick(
            list(words), store_patterns=False, implementation=Implementation.ContiguousNFA
        )

    def hits(self, text: str) -> list[tuple[int, T]]:
        """List each hit's last place, and its word's value."""
        found = self._trie.find_matches_as_indexes(text, overlapping=True)
        return [(end - 1, self._values[word]) for word, _start, end in found]


def _bodies(protected: Sequence[str]) -> list[str]:
    """Give the distinctive texts without their ends, but for what several share, which is a template."""
    bodies = {
        text[round(start * len(text)) : len(text) - round(end * len(text))]
        for text in protected
        for start, end in OWN_ENDS
    }
    known = _Finder((body, body) for body in bodies if len(body) >= DISTINCTIVE * _run_length(body))
    shared = Counter(body for text in protected for body in {body for _end, body in known.hits(text)})
    return [body for body, count in shared.items() if count <= MANY_PROTECTED]


class _WholeTexts:
    """Finds the protected texts that stand whole in another, and are too long to be there by chance."""

    def __init__(self, protected: Sequence[str]) -> None:
        long = (text for text in protected if len(text) >= REPRINTED * _run_length(text))
        self._texts = _Finder((text, text) for text in (*long, *_bodies(protected)))

    def any_in(self, text: str) -> bool:
        for last, whole in self._texts.hits(text):
            first = last + 1 - len(whole)
            # “Order 1” is not inside “order 12”.
            cuts_a_number = any(
                0 < at < len(text) and text[at - 1 : at + 1].isdigit() for at in (first, last + 1)
            )
            distinctive = len(whole) >= DISTINCTIVE * _run_length(whole)
            if (distinctive or 2 * len(whole) >= len(text)) and not cuts_a_number:
                return True
        return False


def _boilerplate(protected: Sequence[str], sample: Iterable[str]) -> set[str]:
    """Find the phrases that many texts share. They are two runs long: shorter ones are common in any text."""
    among = Counter(run for text in protected for run in set(_runs(text, 2 * _run_length(text))))
    known, seen = _Finder((run, run) for run in among), Counter[str]()
    for text in set(sample) if among else ():
        seen.update({run for _end, run in known.hits(text)})
    return {run for run in among if among[run] > MANY_PROTECTED or seen[run] > MANY}


class _Formulas:
    """The protected texts with little wording of their own.

    Every text of a template has their seeds, so these are first compared all at once, which costs far less.
    """

    def __init__(self, entries: Mapping[int, _Protected], share: float) -> None:
        import numpy as np

        self._entries, self._indexes = entries, np.array(list(entries))
        self._texts = [entry.text for entry in entries.values()]
        # After the whole texts, their own wordings; and how many characters of each a match must have.
        own = [entry.own_wording for entry in entries.values()]
        self._needed = np.array(
            [ALMOST_ALL * len(text) for text in self._texts] + [share * len(text) for text in own]
        )
        self._texts += own
        self._pieces = _Finder((piece, piece) for entry in entries.values() for piece in entry.pieces)

    def candidates(self, text: str, passed_over: Set[int]) -> Iterator[tuple[int, list[int]]]:
        """Yield each that the text may hold almost all of, with the shifts at which its pieces stand."""
        import rapidfuzz

        starts = defaultdict(list)
        for end, piece in self._pieces.hits(text):
            starts[piece].append(end + 1 - len(piece))
        if starts:
            shared = rapidfuzz.process.cdist(
                [text], self._texts, scorer=rapidfuzz.distance.LCSseq.similarity
            )[0]
            possible = (shared >= self._needed).reshape(2, -1).all(axis=0)
            for index in set(self._indexes[possible].tolist()) - passed_over:
                pieces = self._entries[index].pieces.items()
                yield index, [start - at for piece, at in pieces for start in starts.get(piece, ())]


class NearDuplicates:
    """`sample` is a fair sample of the corpus, and `share` how much of a protected text a match must have."""

    def __init__(self, protected: Iterable[str], sample: Iterable[str], share: float) -> None:
        # A text of a word or two is inside too many others to mean anything. Only its copies count.
        texts = sorted(text for text in set(map(bare, protected)) if len(text) >= 2 * _run_length(text))
        self._whole = _WholeTexts(texts)
        # Reprints of a protected text do not make its wording boilerplate.
        common = _boilerplate(texts, (text for text in map(bare, sample) if not self._whole.any_in(text)))
        self._share, self._protected = share, list[_Protected]()
        seeds: defaultdict[str, dict[int, int]] = defaultdict(dict)  # where a run ends in each text
        for index, text in enumerate(texts):
            length = _run_length(text)
            phrases = enumerate(_runs(text, 2 * length))
            covered = {at + step for at, phrase in phrases if phrase in common for step in range(2 * length)}
            entry = _Protected(text, length, sum(1 << at for at in range(len(text)) if at not in covered))
            self._protected.append(entry)
            runs = () if entry.formulaic else enumerate(_runs(text, length))
            for run, at in {
                run: at for at, run in runs if not covered >= set(range(at, at + length))
            }.items():
                seeds[run][index] = at + len(run) - 1
        self._seeds = _Finder(seeds.items())
        self._formulas = _Formulas(
            {n: entry for n, entry in enumerate(self._protected) if entry.formulaic}, share
        )

    def _matches(self, entry: _Protected, text: str, shift: int) -> bool:
        """`shift` is about where the protected text would start in the other."""
        from rapidfuzz.distance import LCSseq, Levenshtein

        whole = len(entry.text)
        slack = int(whole * (1 - self._share)) + 1
        window = text[max(shift - slack, 0) : max(shift + whole + slack, 0)]
        share = max(self._share, ALMOST_ALL) if entry.formulaic else self._share
        if LCSseq.similarity(entry.text, window) < min(share * whole, self._share * len(text)):
            return False  # no alignment keeps more than that
        kept = sum(
            _bits(start, size)
            for start, _at, size in Levenshtein.editops(entry.text, window).as_matching_blocks()
        )

        def has_most_of(places: int) -> bool:
            return (kept & places).bit_count() >= self._share * places.bit_count()

        if kept.bit_count() >= share * whole and has_most_of(entry.own):
            return True
        piece = entry.own & _bits(max(-shift, 0), min(len(text) - shift, whole) - max(-shift, 0))
        return (
            piece.bit_count() >= PIECE * entry.run
            and kept.bit_count() >= self._share * len(text)
            and has_most_of(piece)
        )

    def _seeded(self, text: str) -> Iterator[tuple[int, list[int]]]:
        """Yield each protected text of which this one has enough runs, with the shifts at which they stand."""
        import rapidfuzz

        hits = self._seeds.hits(text)
        for index, count in Counter(chain.from_iterable(ends for _end, ends in hits)).items():
            entry = self._protected[index]
            if count < entry.runs_needed and count < len(text) // (2 * entry.run):
                continue
            least = self._share * min(len(entry.own_wording), PIECE * entry.run)
            # Or else it shares a few digits of a template, and no alignment would keep enough.
            if len(text) > SHORT or rapidfuzz.distance.LCSseq.similarity(entry.own_wording, text) >= least:
                yield index, [end - ends[index] for end, ends in hits if index in ends]

    def _candidates(self, text: str, passed_over: Set[int]) -> Iterator[tuple[int, int]]:
        for index, found in chain(self._seeded(text), self._formulas.candidates(text, passed_over)):
            entry = self._protected[index]
            # Runs met by chance elsewhere in a long text must not pull the window away.
            stretches = [shift // len(entry.text) for shift in found]
            most = mode(stretches) if found else 0
            near = [shift for shift, at in zip(found, stretches, strict=True) if abs(at - most) <= 1]
            if near and len(near) >= min(entry.runs_needed, len(text) // (2 * entry.run)):
                yield index, median_low(near)

    def among(self, texts: Iterable[tuple[int, str]]) -> set[int]:
        """Find the keys of the near-duplicates. A formulaic text that many resemble has only its reprints."""
        reprints: set[int] = set()
        found: defaultdict[int, dict[str, list[int]]] = defaultdict(dict)
        templates: set[int] = set()
        for key, original in texts:
            text = bare(original)
            if self._whole.any_in(text):
                reprints.add(key)
                continue
            for index, shift in self._candidates(text, templates):
                entry = self._protected[index]
                if self._matches(entry, text, shift):
                    found[index].setdefault(text, []).append(key)
                    if entry.formulaic and len(found[index]) > MANY:
                        templates.add(index)
        return reprints.union(*(keys for index in found.keys() - templates for keys in found[index].values()))
