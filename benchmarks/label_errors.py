"""Out-of-fold doubt against cleanlab's worst-token score: `python -m benchmarks.label_errors FOLDER` (conllpp).

Both rank the sentences of eng.testb from the same probabilities. A sentence is wrong if the corrected file differs.
"""

import sys
from pathlib import Path

import numpy as np
from cleanlab.token_classification.rank import get_label_quality_scores

from extraction.formats import load
from extraction.models.training.cross_validation import read_out_of_fold, token_probabilities
from extraction.quality.suspects import doubt
from extraction.spans import flatten
from extraction.tags import spans_to_tags


def measure(folder: Path) -> dict[str, float]:
    given, corrected = (load(folder / name, "conll") for name in ("eng.testb", "conllpp_test.txt"))
    wrong = np.array([set(a.entities) != set(b.entities) for a, b in zip(given, corrected, strict=True)])
    ours, theirs = np.zeros(len(given)), np.zeros(len(given))
    for tagger, held, readings in read_out_of_fold(given):
        tags, chances = [], []
        for index, reading in zip(held, readings, strict=True):
            names, marginals = token_probabilities(tagger, reading)
            spans = flatten(filter(None, map(reading.tokens.to_tokens, given[index].entities)))
            ours[index] = doubt(spans, names, marginals.numpy())
            tags.append([names.index(tag) for tag in spans_to_tags(spans, len(reading.tokens), "BIOES")])
            chances.append(marginals.numpy())
        theirs[held] = 1 - get_label_quality_scores(tags, chances)[0]
    first = int(wrong.sum())
    rankings = {"doubt": ours, "cleanlab": theirs}
    found = {
        name: float(wrong[np.argsort(-scores, kind="stable")[:first]].mean())
        for name, scores in rankings.items()
    }
    return found | {"all": float(wrong.mean()), "first": first}


if __name__ == "__main__":
    print(measure(Path(sys.argv[1])))
