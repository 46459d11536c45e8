"""Aho-Corasick automata. One is built only if no matcher in this process has the same lists."""

import hashlib
from collections.abc import Sequence
from typing import Any
from weakref import WeakValueDictionary

import ahocorasick
import orjson

from extraction.text import fold


class Automaton:
    """`scan(text)` gives each hit's last offset, with its length and the places of the lists that hold it."""

    def __init__(self, lists: Sequence[Sequence[str]], folds: bool) -> None:
        trie = ahocorasick.Automaton()
        shared: dict[tuple[int, tuple[int, ...]], Any] = {}  # one value object for all terms alike
        for place, terms in enumerate(lists):
            for term in map(fold, terms) if folds else terms:
                value = (len(term), (*trie.get(term, (0, ()))[1], place))
                trie.add_word(term, shared.setdefault(value, value))
        trie.make_automaton()
        self.scan: Any = trie.iter if len(trie) else lambda text: ()  # `iter_long` misses matches


_in_use: WeakValueDictionary[tuple[bytes, bool], Automaton] = WeakValueDictionary()


def automaton_of(lists: Sequence[Sequence[str]], *, folds: bool) -> Automaton:
    key = (hashlib.sha256(orjson.dumps(lists)).digest(), folds)
    return _in_use.get(key) or _in_use.setdefault(key, Automaton(lists, folds))
