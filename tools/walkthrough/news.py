"""The worked project's texts: the demo's model-written sentence frames, filled with many more names."""

import random
import re
from functools import cache
from itertools import product
from pathlib import Path

from extraction.demo import demo_material
from extraction.spans import Span

SIZE = 3000
COMPANY, PERSON, PLACE = "机构", "人物", "地点"


def _recombined(names: list[str], length: int, cut: int) -> list[str]:
    """Join the start of each name to the end of every other, so that a model meets names that it has not seen."""
    alike = [name for name in names if len(name) == length]
    return [first[:cut] + second[cut:] for first, second in product(alike, alike)]


@cache
def news() -> dict[str, list[Span]]:
    """Give each sentence with its right entities, the same way every time."""
    material, rng = demo_material("zh"), random.Random(7)
    names = {label: about["names"] for label, about in material["labels"].items()}
    names[COMPANY], names[PERSON] = _recombined(names[COMPANY], 4, 2), _recombined(names[PERSON], 3, 1)
    found: dict[str, list[Span]] = {}
    while len(found) < SIZE:
        text, entities = "", []
        unused = {label: rng.sample(choices, 3) for label, choices in names.items()}
        for words, label in re.findall(r"([^{]*)(?:\{(\w+)\})?", rng.choice(material["frames"])):
            text += words
            if label:
                entities.append(Span(len(text), len(text) + len(unused[label][-1]), label))
                text += unused[label].pop()
        found[text] = entities
    return found


def write_files(folder: Path) -> list[Path]:
    """Write what the reader uploads: the texts, a list of places and a guideline."""
    material = demo_material("zh")
    files = {
        folder / "news.txt": "\n".join(news()),
        folder / "places.txt": "\n".join(material["labels"][PLACE]["names"]),
        folder / "guideline.md": material["guideline"].strip(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        path.write_text(text + "\n", encoding="utf-8")
    return list(files)
