"""Finding the texts that give a protected text away: near copies, longer texts that hold it, and pieces of it.

Short runs of characters find the candidates, and an alignment decides. Wording that many texts share is
boilerplate: a match must also have what is left of the protected text without it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median_low

import ahocorasick

from extraction.text import bare, is_unspaced

MANY = 20  # different texts: what more of them share is boilerplate
MANY_PROTECTED = 2  # the same among the protected texts, which are known to be different documents
ALMOST_ALL = 0.9  # what a text with little wording of its own must share
# Lengths in runs, from which a protected text that stands whole in many others is a reprint and no template:
REPRINTED = 10  # where it makes up half of each
DISTINCTIVE = 20  # however long they are

# The shares that a byline or a source line may take at a reprint's start and at its end.
OWN_ENDS = ((0.15, 0), (0, 0.15), (0.1, 0.1))


@dataclass(frozen=True)
class _Protected:
    text: str
    run: int
    own: frozenset[int]  # the places that no boilerplate covers

    @property
    def formulaic(self) -> bool:
        return len(self.own) < min(4 * self.run, len(self.text) / 2)


def _run_length(text: str) -> int:
    return 3 if is_unspaced(text) else 7


def _runs(text: str, length: int) -> list[str]:
    return [text[at : at + length] for at in range(len(text) - length + 1)]


def _automaton(values: Iterable[tuple[str, object]]) -> ahocorasick.Automaton:
    automaton = ahocorasick.Automaton()
    for word, value in values:
        automaton.add_word(word, value)
    automaton.make_automaton()
    return automaton


def _bodies(protected: Sequence[str]) -> list[str]:
    """Give the distinctive texts without their ends, but for what several share, which is a template."""
    bodies = {
        text[round(start * len(text)) : len(text) - round(end * len(text))]
        for text in protected
        for start, end in OWN_ENDS
    }
    known = _automaton((body, body) for body in bodies if len(body) >= DISTINCTIVE * _run_length(body))
    shared = Counter(
        body
        for text in (protected if len(known) else ())
        for body in {body for _end, body in known.iter(text)}
    )
    return [body for body, count in shared.items() if count <= MANY_PROTECTED]


class _WholeTexts:
    """Finds the protected texts that stand whole in another, and are too long to be there by chance."""

    def __init__(self, protected: Sequence[str]) -> None:
        long = (text for text in protected if len(text) >= REPRINTED * _run_length(text))
        self._texts = _automaton((text, text) for text in (*long, *_bodies(protected)))

    def any_in(self, text: str) -> bool:
        for last, whole in self._texts.iter(text) if len(self._texts) else ():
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
    known, seen = _automaton((run, run) for run in among), Counter[str]()
    for text in set(sample) if among else ():
        seen.update({run for _end, run in known.iter(text)})
    return {run for run in among if among[run] > MANY_PROTECTED or seen[run] > MANY}


class NearDuplicates:
    """`sample` is a fair sample of the corpus, and `share` how much of a protected text a match must have."""

    def __init__(self, protected: Iterable[str], sample: Iterable[str], share: float) -> None:
        # A text of a word or two is inside too many others to mean anything. Only its copies count.
        texts = sorted(text for text in set(map(bare, protected)) if len(text) >= 2 * _run_length(text))
        self._whole = _WholeTexts(texts)
        # Reprints of a protected text do not make its wording boilerplate.
        common = _boilerplate(texts, (text for text in map(bare, sample) if not self._whole.any_in(text)))
        self._share, self._protected = share, list[_Protected]()
        seeds: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        for index, text in enumerate(texts):
            length = _run_length(text)
            phrases = enumerate(_runs(text, 2 * length))
            covered = {at + step for at, phrase in phrases if phrase in common for step in range(2 * length)}
            entry = _Protected(text, length, frozenset(range(len(text))) - covered)
            self._protected.append(entry)
            runs = [
                (at, run)
                for at, run in enumerate(_runs(text, length))
                if not covered >= set(range(at, at + length))
            ]
            if entry.formulaic:  # cut in one more piece than it may have changes, so that one stays whole
                size = len(text) // (int(len(text) * (1 - ALMOST_ALL)) + 1)
                runs = [(at, text[at : at + size]) for at in range(0, len(text) - size + 1, size)]
            for run, at in {run: at for at, run in runs}.items():
                seeds[run].append((index, at + len(run) - 1))
        self._seeds = _automaton(seeds.items())

    def _matches(self, entry: _Protected, text: str, shift: int) -> bool:
        """`shift` is about where the protected text would start in the other."""
        from rapidfuzz.distance import Levenshtein

        whole = len(entry.text)
        slack = int(whole * (1 - self._share)) + 1
        window = text[max(shift - slack, 0) : max(shift + whole + slack, 0)]
        blocks = Levenshtein.opcodes(entry.text, window).as_matching_blocks()
        kept = {at for block in blocks for at in range(block.a, block.a + block.size)}
        share = max(self._share, ALMOST_ALL) if entry.formulaic else self._share
        if len(kept) >= share * whole and len(kept & entry.own) >= self._share * len(entry.own):
            return True
        piece = entry.own.intersection(range(-shift, len(text) - shift))
        is_piece = len(piece) >= 5 * entry.run and len(kept) >= self._share * len(text)
        return is_piece and len(kept & piece) >= self._share * len(piece)

    def _candidates(self, text: str) -> Iterator[tuple[int, int]]:
        shifts: defaultdict[int, list[int]] = defaultdict(list)
        for end, places in self._seeds.iter(text):
            for index, own_end in places:
                shifts[index].append(end - own_end)
        for index, found in shifts.items():
            entry = self._protected[index]
            needed = 1 if entry.formulaic else max(min(len(entry.own), len(text)) // (2 * entry.run), 1)
            if len(found) < needed:
                continue
            # Runs met by chance elsewhere in a long text must not pull the window away.
            stretch, _count = Counter(shift // len(entry.text) for shift in found).most_common(1)[0]
            near = [shift for shift in found if abs(shift // len(entry.text) - stretch) <= 1]
            if len(near) >= needed:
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
            for index, shift in self._candidates(text) if len(self._seeds) else ():
                entry = self._protected[index]
                if index not in templates and self._matches(entry, text, shift):
                    found[index].setdefault(text, []).append(key)
                    if entry.formulaic and len(found[index]) > MANY:
                        templates.add(index)
        return reprints.union(*(keys for index in found.keys() - templates for keys in found[index].values()))
