"""The weighted proposal against a majority, on crowd labels: `python -m benchmarks.crowd FOLDER` (ner-mturk)."""

import sys
from pathlib import Path

from extraction.quality.scores import Tally
from extraction.quality.votes import weighted_vote
from extraction.spans import Answer
from extraction.tags import tags_to_spans


def _opinions(path: Path) -> list[list[Answer]]:
    """A sentence's answers, one for each column that is filled in."""
    sentences = []
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        columns = zip(*(line.split()[1:] for line in block.splitlines()), strict=True)
        sentences.append(
            [
                Answer(tags_to_spans(tags), author=str(at))
                for at, tags in enumerate(columns)
                if "?" not in tags
            ]
        )
    return sentences


def measure(folder: Path) -> dict[str, float | None]:
    truth = [set(only.entities) for (only,) in _opinions(folder / "ground_truth.txt")]
    found = {
        "majority": [list(only.entities) for (only,) in _opinions(folder / "mv.txt")],
        "weighted": weighted_vote(_opinions(folder / "answers.txt")),
    }
    return {
        name: sum((Tally.of(set(a), b) for a, b in zip(answers, truth, strict=True)), Tally()).f1
        for name, answers in found.items()
    }


if __name__ == "__main__":
    print(measure(Path(sys.argv[1])))
