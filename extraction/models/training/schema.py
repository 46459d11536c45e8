"""Which categories and attributes a model learns: as its project states them, or else as the examples suggest."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypedDict

from extraction.models.card import AttributeChoices, CategoryGroup
from extraction.spans import Example, Span

MOST_CHOICES = 100  # an attribute with more values is a text or a code


class ChoiceAttribute(TypedDict, total=False):
    choices: list[str]
    default: str
    required: bool


StatedAttributes = Mapping[str, Mapping[str, ChoiceAttribute]]  # by entity label, then by name


def category_groups(
    examples: Sequence[Example], stated: Sequence[CategoryGroup] | None
) -> list[CategoryGroup]:
    """List the groups, with the categories that some example has.

    With none stated, all are one group, which allows one if no example has several.
    """
    seen = {category.label for example in examples for category in example.categories}
    if stated is None:
        counts = {len(example.categories) for example in examples}
        stated = [{"names": sorted(seen), "single": counts <= {0, 1}, "required": 0 not in counts}]
    return [
        # Where a category is yet to be seen, the answer may be none of the others.
        {
            "names": names,
            "single": group["single"],
            "required": group["required"] and seen >= set(group["names"]),
        }
        for group in stated
        if (names := [name for name in group["names"] if name in seen])
    ]


def _seen_attributes(spans: Sequence[Span]) -> StatedAttributes:
    """An attribute is taken for a choice if its values are few, and come again."""
    values: defaultdict[str, Counter[str]] = defaultdict(Counter)
    by_label: defaultdict[str, defaultdict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for span in spans:
        for name, value in span.attributes.items():
            values[name][value] += 1
            by_label[span.label][name].add(value)
    few = {name for name, counts in values.items() if len(counts) <= min(MOST_CHOICES, counts.total() / 2)}
    return {
        label: {name: {"choices": sorted(choices)} for name, choices in own.items() if name in few}
        for label, own in by_label.items()
    }


def attribute_choices(examples: Sequence[Example], stated: StatedAttributes | None) -> AttributeChoices:
    """List each label's choice attributes, with the values that some example has.

    One that only ever had its default is left out: there is nothing to learn, and nothing to be sure of.
    """
    spans = [span for example in examples for span in example.entities]
    stated = _seen_attributes(spans) if stated is None else stated
    seen = {(name, s.attributes.get(name, "")) for s in spans for name in stated.get(s.label, {})}
    blank = {(s.label, name) for s in spans for name in stated.get(s.label, {}) if name not in s.attributes}
    found: AttributeChoices = {}
    for label in sorted({span.label for span in spans} & stated.keys()):
        for name, about in stated[label].items():
            choices = [choice for choice in about.get("choices", ()) if (name, choice) in seen]
            if set(choices) - {about.get("default")}:
                may_be_unsaid = (label, name) in blank and not about.get("required")
                found.setdefault(label, {})[name] = [""] * may_be_unsaid + choices
    return found


def with_choices(example: Example, stated: StatedAttributes) -> Example:
    """Keep only an example's choice attributes, with the default wherever one is unsaid."""

    def filled(span: Span) -> Span:
        own = stated.get(span.label, {})
        values = {name: span.attributes.get(name) or own[name].get("default", "") for name in own}
        return replace(span, attributes={name: value for name, value in values.items() if value})

    return replace(
        example, entities=[filled(s) if s.attributes or s.label in stated else s for s in example.entities]
    )
