"""What formats with events share. An event is a trigger entity, with a relation for each role."""

import re
from collections import defaultdict

from extraction.formats.base import Survey
from extraction.spans import Example, Relation

_SAME = re.compile(
    r"same[ _-]?(as)?|equiv|coref(erence)?|alias|同一(实体)?|同指|共指|等同|别名|简称", re.IGNORECASE
)
_CODE = re.compile(r"(.*[ _])?code|.*(编码|代码)|icd[- ]?\d*|cui|identifier", re.IGNORECASE)


def means_the_same(relation: str) -> bool:
    """Say whether a relation's label links two mentions of one thing."""
    return _SAME.fullmatch(relation) is not None


def is_named_like_a_code(attribute: str) -> bool:
    """Say whether an attribute holds a code, for a file that has no project to say so."""
    return _CODE.fullmatch(attribute) is not None


def event_types(survey: Survey) -> set[str]:
    """Name the entity labels at which a role starts anywhere in the dataset."""
    return {label for label, relation in survey.heads if not means_the_same(relation)}


def events_in(example: Example, types: set[str]) -> dict[int, list[Relation]]:
    """Give each trigger's position among the entities, with its roles."""
    roles = defaultdict(list)
    for link in example.relations:
        if not means_the_same(link.label):
            roles[link.head].append(link)
    return {number: roles[number] for number, span in enumerate(example.entities) if span.label in types}
