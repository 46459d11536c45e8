"""Aho-Corasick automata. One is built only if no matcher in this process has the same lists."""

import hashlib
from collections.abc import Sequence
from functools import partial
from weakref import WeakValueDictionary

import orjson
from ahocorasick_rs import AhoCorasick, Implementation

from extraction.text import fold


class Automaton:
    """`scan(text)` gives each hit's term, start and end; `places[term]` says which of the lists hold that term."""

    def __init__(self, lists: Sequence[Sequence[str]], folds: bool) -> None:
        places: dict[str, tuple[int, ...]] = {}
        for place, terms in enumerate(lists):
            alone = (place,)  # one object for most terms
            for term in filter(None, map(fold, terms) if folds else terms):
                places[term] = places.get(term, ()) + alone
        self.places = list(places.values())
        # Not pyahocorasick, which looks through a node's children one by one: in Chinese, thousands at the root.
        trie = AhoCorasick(list(places), store_patterns=False, implementation=Implementation.ContiguousNFA)
        self.scan = partial(trie.find_matches_as_indexes, overlapping=True)


_in_use: WeakValueDictionary[tuple[bytes, bool], Automaton] = WeakValueDictionary()


def automaton_of(lists: Sequence[Sequence[str]], *, folds: bool) -> Automaton:
    """Build the automaton that finds these terms."""
    key = (hashlib.sha256(orjson.dumps(lists)).digest(), folds)
    return _in_use.get(key) or _in_use.setdefault(key, Automaton(lists, folds))
