"""Prelabelling with all of THUOCL, beside a bare pyahocorasick scan and spaCy's EntityRuler (pip install spacy)."""

import json
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import ahocorasick

from benchmarks import DATA
from extraction.rules.matcher import Context, Matcher, Rule
from extraction.rules.terms import read_terms

CONTEXT = Context(
    forbid_before=("未见", "没有", "非"),
    forbid_after=("式", "化"),
    weaken_before=("疑似",),
    weaken_after=("等",),
)


def cpu_seconds(action: Callable[[], Any]) -> float:
    started = time.process_time()
    action()
    return time.process_time() - started


def bare_scan(rules: Sequence[Rule]) -> Callable[[Sequence[str]], Any]:
    trie = ahocorasick.Automaton()
    for rule in rules:
        for term in rule.terms:
            trie.add_word(term, rule.label)
    trie.make_automaton()
    return lambda texts: [list(trie.iter(text)) for text in texts]


def entity_ruler(rules: Sequence[Rule]) -> Callable[[Sequence[str]], Any]:
    """A token a character, which is spaCy's default for Chinese. It has no constraints."""
    nlp = import_module("spacy").blank("zh")
    ruler = nlp.add_pipe("entity_ruler")
    ruler.add_patterns([{"label": rule.label, "pattern": term} for rule in rules for term in rule.terms])
    return lambda texts: [document.ents for document in nlp.pipe(texts)]


def corpora() -> dict[str, list[str]]:
    lines = (DATA / "cluener/train.json").read_text(encoding="utf-8").splitlines()
    medical = json.loads(min((DATA / "cmeee").glob("*.json")).read_text(encoding="utf-8"))
    return {
        "cluener": [json.loads(line)["text"] for line in lines],
        "cmeee": [row["text"] for row in medical],
    }


def main() -> None:
    rules = [
        Rule(
            path.stem,
            read_terms(enumerate(path.read_text(encoding="utf-8-sig").splitlines())),
            context=CONTEXT,
        )
        for path in sorted((DATA / "thuocl").glob("THUOCL_*.txt"))
    ]
    started = time.process_time()
    matcher = Matcher(rules)
    built = time.process_time() - started
    added = cpu_seconds(lambda: Matcher([*rules, replace(rules[0], terms=["青禾"])]))
    terms = sum(len(rule.terms) for rule in rules)
    print(json.dumps({"terms": terms, "build_s": round(built, 3), "add_a_short_list_s": round(added, 3)}))
    tools = {
        "quandian": lambda texts: [matcher.find(text) for text in texts],
        "pyahocorasick": bare_scan(rules),
        "spacy": entity_ruler(rules),
    }
    for name, texts in corpora().items():
        turns = [{tool: cpu_seconds(partial(run, texts)) for tool, run in tools.items()} for _ in range(3)]
        size = sum(map(len, texts))
        speeds = {tool: round(size / min(turn[tool] for turn in turns)) for tool in tools}
        print(json.dumps({"corpus": name, "characters_per_s": speeds, "load": round(os.getloadavg()[0], 1)}))


if __name__ == "__main__":
    main()
