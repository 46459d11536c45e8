"""The CRF against a list of every legal tagging."""

from collections import Counter
from itertools import pairwise, product

import pytest
import torch

from extraction.models.decoding.lattice import lattice_of
from extraction.models.heads.crf import Crf
from extraction.spans import flatten
from extraction.tags import spans_to_tags, tags_to_spans

LENGTHS = torch.tensor([4, 2, 1])


@pytest.fixture(params=product(["BIO", "BIOES"], [0, 1]), ids=str)
def case(request):
    scheme, seed = request.param
    torch.manual_seed(seed)
    crf = Crf(["A", "B"], scheme)
    torch.nn.init.normal_(crf.transitions)
    return crf, scheme, 2 * torch.randn(3, 4, len(crf.tags))


def taggings(crf, scheme, emissions, length):
    """Legal means that the tags are exactly what their spans encode to."""
    found = {}
    for path in product(range(len(crf.tags)), repeat=length):
        tags = [crf.tags[tag] for tag in path]
        if spans_to_tags(flatten(tags_to_spans(tags)), length, scheme) == tags:
            moves = sum(crf.transitions[a, b].item() for a, b in pairwise([0, *path, 0]))
            found[path] = moves + sum(emissions[at, tag].item() for at, tag in enumerate(path))
    return found


def arrays(crf, emissions):
    """What decoding takes."""
    return [
        row[:n].numpy() for row, n in zip(emissions, LENGTHS, strict=True)
    ], crf.transitions.detach().numpy()


def test_viterbi_picks_the_best_legal_tagging(case):
    crf, scheme, emissions = case
    paths = lattice_of(("A", "B"), scheme).viterbi(*arrays(crf, emissions))
    for row, length, path in zip(emissions, LENGTHS.tolist(), paths, strict=True):
        scores = taggings(crf, scheme, row, length)
        assert tuple(path) == max(scores, key=scores.get)


def test_loss_is_the_mass_of_the_allowed_taggings(case):
    crf, scheme, emissions = case
    allowed = torch.rand(emissions.shape) < 0.6
    allowed[..., 0] = True
    for row, mask, length, loss in zip(
        emissions, allowed, LENGTHS.tolist(), crf.loss(emissions, LENGTHS, allowed), strict=True
    ):
        scores = taggings(crf, scheme, row, length)
        within = [
            score for path, score in scores.items() if all(mask[at, tag] for at, tag in enumerate(path))
        ]
        expected = torch.tensor(list(scores.values())).logsumexp(0) - torch.tensor(within).logsumexp(0)
        assert loss.item() == pytest.approx(expected.item(), abs=1e-4)


@pytest.mark.parametrize(("temperature", "floor"), [(1.0, 1e-9), (1.7, 0.05)])
def test_span_marginals_are_exact(case, temperature, floor):
    crf, scheme, emissions = case
    found = lattice_of(("A", "B"), scheme).span_marginals(
        *arrays(crf, emissions), floor=floor, temperature=temperature
    )
    for row, length, spans in zip(emissions, LENGTHS.tolist(), found, strict=True):
        scores, expected = taggings(crf, scheme, row, length), Counter()
        chances = (torch.tensor(list(scores.values()), dtype=torch.double) / temperature).softmax(0)
        for path, chance in zip(scores, chances.tolist(), strict=True):
            expected.update(dict.fromkeys(tags_to_spans([crf.tags[tag] for tag in path]), chance))
        likely = {span: chance for span, chance in expected.items() if chance >= floor}
        assert {span: span.confidence for span in spans} == pytest.approx(likely, abs=1e-5)


def test_large_scores_give_finite_gradients(case):
    crf, _scheme, emissions = case
    emissions = (emissions * 20).requires_grad_()
    only_outside = torch.zeros(emissions.shape, dtype=torch.bool)
    only_outside[..., 0] = True
    crf.loss(emissions, LENGTHS, only_outside).sum().backward()
    assert emissions.grad.isfinite().all()
    assert crf.transitions.grad.isfinite().all()
