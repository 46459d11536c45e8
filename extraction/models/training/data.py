"""Everything that a model may be trained on. No torch here."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from extraction.errors import Refused, gettext_noop
from extraction.models.card import CategoryGroup
from extraction.models.training.schema import StatedAttributes, with_choices
from extraction.spans import Example
from extraction.text import fingerprint

_ = gettext_noop


@dataclass(frozen=True)
class TrainingData:
    examples: Sequence[Example]
    dev: Sequence[Example] = ()
    pool: Sequence[Example] = ()  # only their texts are read
    answers: Sequence[Example] = ()  # to one-span questions; see Example.settled
    joint: Sequence[Example] = ()  # another project's, learned by a head of their own on the same encoder
    # The fields of each rules.matcher.Rule. One that is labelled as a relation gives its cue words.
    rules: Sequence[dict[str, Any]] = ()
    allowed: dict[str, list[tuple[str, str]]] = field(default_factory=dict)  # labels that a relation may link
    definitions: dict[str, str] = field(default_factory=dict)  # of labels
    # The project's groups of categories, and its choice attributes. None: as the examples suggest.
    categories: Sequence[CategoryGroup] | None = None
    attributes: StatedAttributes | None = None
    weights: dict[str, float] = field(default_factory=dict)  # of examples, by text; 1 by default
    start_from: Path | None = None  # a model folder, whose encoder is the start
    after: Path | None = None  # the folder of this data's last model; see going_on.py

    @property
    def borrows(self) -> bool:
        return bool(self.start_from or self.joint)

    def cleaned(self) -> "TrainingData":
        """Drop unlabelled examples, and anything that dev also has. Unsaid attributes get their defaults."""
        dev = [example for example in self.dev if example.labelled]
        held_out = {fingerprint(example.text) for example in dev}

        def free(examples: Sequence[Example]) -> list[Example]:
            return [example for example in examples if fingerprint(example.text) not in held_out]

        examples = [example for example in free(self.examples) if example.labelled]
        if not any(example.entities or example.categories for example in examples):
            raise Refused(
                "nothing_to_learn",
                _("There is no entity or category to learn from outside the dev set. Label some first."),
            )
        if (stated := self.attributes) is not None:
            examples, dev = ([with_choices(example, stated) for example in part] for part in (examples, dev))
        answers = [replace(answer, labelled=False) for answer in free(self.answers) if answer.settled]
        joint = [example for example in free(self.joint) if example.labelled]
        return replace(self, examples=examples, dev=dev, pool=free(self.pool), answers=answers, joint=joint)

    def labels(self) -> list[str]:
        """List the entity labels that there is something to learn about."""
        return sorted(
            {span.label for example in [*self.examples, *self.answers] for span in example.entities}
        )

    def relations(self) -> dict[str, list[tuple[str, str]]]:
        """List each relation in the examples, with the labels that it may link: as stated, or else as seen."""
        seen: dict[str, set[tuple[str, str]]] = {}
        for example in self.examples:
            for head, name, tail in example.answer.triples():
                seen.setdefault(name, set()).add((head.label, tail.label))
        labels = set(self.labels())
        return {
            name: sorted(
                (head, tail) for head, tail in self.allowed.get(name, pairs) if {head, tail} <= labels
            )
            for name, pairs in sorted(seen.items())
        }
