"""Writing Label Studio's tasks, and the config that a project needs to show them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from xml.sax.saxutils import quoteattr

from extraction import exact_json
from extraction.formats.base import Record
from extraction.formats.losses import holding
from extraction.formats.preparing.relabelling import printable
from extraction.formats.zips import zipped
from extraction.spans import Example

ID_KEY = "document_id"  # Label Studio numbers tasks itself
CATEGORIES = "categories"
ATTRIBUTE_SUFFIX = "_attribute"  # so that no attribute is named like the text or the labels


class _Config:
    def __init__(self) -> None:
        self.entities: set[str] = set()
        self.relations: set[str] = set()
        self.categories: set[str] = set()
        self.attributes: dict[str, set[str]] = defaultdict(set)

    def noting(self, examples: Iterable[Example]) -> Iterator[Example]:
        for example in examples:
            self.relations.update(relation.label for relation in example.relations)
            self.categories.update(category.label for category in example.categories)
            for span in example.entities:
                self.entities.add(span.label)
                for name, choice in span.attributes.items():
                    self.attributes[name + ATTRIBUTE_SUFFIX].add(choice)
            yield example

    def xml(self) -> Iterator[bytes]:
        def tags(tag: str, values: set[str]) -> list[str]:
            return [f"    <{tag} value={quoteattr(value)}/>" for value in sorted(values)]

        lines = ["<View>"]
        if self.entities or not self.categories:
            lines += ['  <Labels name="label" toName="text">', *tags("Label", self.entities), "  </Labels>"]
        if self.relations:
            lines += ["  <Relations>", *tags("Relation", self.relations), "  </Relations>"]
        lines.append('  <Text name="text" value="$text"/>')
        if self.categories:
            lines.append(f'  <Choices name="{CATEGORIES}" toName="text" choice="multiple">')
            lines += [*tags("Choice", self.categories), "  </Choices>"]
        for name, choices in sorted(self.attributes.items()):
            lines.append(f'  <Choices name={quoteattr(name)} toName="text" perRegion="true">')
            lines += [*tags("Choice", choices), "  </Choices>"]
        yield "\n".join([*lines, "</View>\n"]).encode()


def _result(example: Example) -> Iterator[Record]:
    for number, span in enumerate(example.entities):
        region = {"id": f"e{number}", "to_name": "text"}
        place = {"start": span.start, "end": span.end, "text": example.text[span.start : span.end]}
        yield region | {"type": "labels", "from_name": "label", "value": place | {"labels": [span.label]}}
        for name, choice in span.attributes.items():
            value = place | {"choices": [choice]}
            yield region | {"type": "choices", "from_name": name + ATTRIBUTE_SUFFIX, "value": value}
    for link in example.relations:
        ends = {"from_id": f"e{link.head}", "to_id": f"e{link.tail}"}
        yield ends | {"type": "relation", "direction": "right", "labels": [link.label]}
    if names := [category.label for category in example.categories]:
        yield {
            "id": "c",
            "to_name": "text",
            "type": "choices",
            "from_name": CATEGORIES,
            "value": {"choices": names},
        }


def _task(example: Example) -> Record:
    data: Record = {"text": example.text, ID_KEY: example.id, "meta": example.meta}
    task: Record = {"data": data | ({"split": "dev"} if example.split == "dev" else {})}
    if example.labelled or example.entities or example.categories:
        task["annotations" if example.labelled else "predictions"] = [{"result": list(_result(example))}]
    return task


def write_tasks(examples: Iterable[Example], lost: Counter[str]) -> Iterator[bytes]:
    """Write the examples as Label Studio's tasks."""
    yield b"["
    held = holding(
        examples, lost, "id", "meta", "relations", "attributes", "categories", "unlabelled", "split"
    )
    for number, example in enumerate(held):
        yield (b",\n" if number else b"\n") + exact_json.dumps(_task(example))
    yield b"\n]\n"


def write(examples: Iterable[Example], lost: Counter[str]) -> Iterator[bytes]:
    """Write Label Studio's JSON."""
    config = _Config()
    return zipped(
        [
            ("tasks.json", write_tasks(config.noting(printable(examples, lost)), lost)),
            ("config.xml", config.xml()),
        ]
    )
