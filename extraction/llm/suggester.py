"""Texts as requests, and replies as whole answers: long texts go in parts, and short ones together."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from extraction.llm.client import Messages
from extraction.llm.prompt import Prompt
from extraction.llm.replies import read_reply
from extraction.spans import Answer, Category, Relation, Span
from extraction.text import SENTENCE_ENDS

CHARACTERS = 600  # of text in a request. Local servers often hold 4,000 tokens, with the prompt and the reply
TEXTS = 8


@dataclass(frozen=True)
class Part:
    document: int
    offset: int
    text: str


@dataclass(frozen=True)
class Question:
    """One request."""

    parts: tuple[Part, ...]
    again: bool = False  # its part has had a bad reply, and this is the last try


def _parts(document: int, text: str, size: int) -> Iterator[Part]:
    start = 0
    for sentence in re.finditer(f"[^{SENTENCE_ENDS}]{{0,{size - 1}}}.?", text, re.DOTALL):
        if sentence.end() - start > size:
            yield Part(document, start, text[start : sentence.start()])
            start = sentence.start()
    yield Part(document, start, text[start:])


def _joined(prompt: Prompt, answers: Mapping[int, Answer]) -> Answer:
    """Join the answers of a text's parts, by offset. Of rival categories, the one that most parts chose stays."""
    entities, relations = list[Span](), list[Relation]()
    for offset, answer in sorted(answers.items()):
        first = len(entities)
        relations += [replace(r, head=first + r.head, tail=first + r.tail) for r in answer.relations]
        entities += [replace(s, start=offset + s.start, end=offset + s.end) for s in answer.entities]
    votes = Counter(each.label for offset in sorted(answers) for each in answers[offset].categories)
    categories = []
    for group in prompt.categories:
        chosen = [Category(name) for name, _count in votes.most_common() if name in group.definitions]
        categories += chosen if group.multiple else chosen[:1]
    return Answer(entities, relations, categories=categories)


class Suggester:
    """Keeps the requests that some texts still need. The caller sends them, in any order, and hands in the replies."""

    def __init__(
        self, prompt: Prompt, texts: Mapping[int, str], *, together: int = TEXTS, characters: int = CHARACTERS
    ) -> None:
        self._prompt, self._answers = prompt, dict[int, dict[int, Answer]]()
        parts = [part for document, text in texts.items() for part in _parts(document, text, characters)]
        self._open = Counter(part.document for part in parts)
        groups: list[list[Part]] = []
        for part in parts:
            last = groups[-1] if groups else []
            if 0 < len(last) < together and sum(len(each.text) for each in [*last, part]) <= characters:
                last.append(part)
            else:
                groups.append([part])
        self.waiting = deque(Question(tuple(group)) for group in groups)
        self.finished: deque[tuple[int, Answer | None]] = deque()  # None: some part got no usable reply

    def messages(self, question: Question) -> Messages:
        """Write a request's messages."""
        messages = self._prompt.messages([part.text for part in question.parts])
        if question.again:
            messages[0]["content"] += "\nReply with the JSON object only."
        return messages

    def take(self, question: Question, content: str) -> bool:
        """Take a reply, and say whether all of it was usable. A part that it fails is asked about once more, alone."""
        answers = read_reply(self._prompt, [part.text for part in question.parts], content)
        for part, answer in zip(question.parts, answers, strict=True):
            document = part.document
            if document not in self._open:  # another of its parts has failed
                continue
            if answer is not None:
                self._answers.setdefault(document, {})[part.offset] = answer
                self._open[document] -= 1
                if not self._open[document]:
                    self.finished.append((document, _joined(self._prompt, self._answers.pop(document))))
            elif question.again:
                del self._open[document]
                self.finished.append((document, None))
                self.waiting = deque(q for q in self.waiting if any(p.document != document for p in q.parts))
            else:
                self.waiting.appendleft(Question((part,), again=True))
        return None not in answers
