"""Model-written business news, in Chinese and English, about invented companies and people, for the demo and for tests."""

import random
import re
import tomllib
from importlib.resources import files
from typing import Any

from extraction.spans import Example, Span

SIZE = 360


def demo_material(language: str = "zh") -> dict[str, Any]:
    """Read the labels, names and sentence frames."""
    return tomllib.loads(files(__name__).joinpath(f"news-{language}.toml").read_text(encoding="utf-8"))


def demo_examples(language: str = "zh") -> list[Example]:
    """Fill the sentence frames with names, the same way every time."""
    material, rng = demo_material(language), random.Random(7)
    found: dict[str, Example] = {}
    while len(found) < SIZE:
        names = {label: rng.sample(about["names"], 3) for label, about in material["labels"].items()}
        text, entities = "", []
        for index, part in enumerate(
            re.split("[{}]", material["frames"][len(found) % len(material["frames"])])
        ):
            if index % 2:
                entities.append(Span(len(text), len(text) + len(names[part][-1]), part, source="model"))
                part = names[part].pop()
            text += part
        found.setdefault(
            text, Example(text, entities, id=f"demo-{len(found) + 1}", meta={"origin": "model-written"})
        )
    examples = list(found.values())
    rng.shuffle(examples)
    return examples
