"""The one way from texts to answers, whatever computes the scores: torch, ONNX Runtime or a table of features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

import numpy as np

from extraction.models.decoding.arrays import Floats, Weights, platt
from extraction.models.decoding.attributes import AttributeDecoder
from extraction.models.decoding.categories import CategoryDecoder, chosen
from extraction.models.decoding.entities import Candidates, entity_decoder
from extraction.models.decoding.relation_rules import pair
from extraction.models.decoding.relations import RelationDecoder
from extraction.models.encoding.alignment import Aligner, InputWindow, Tokens, windows
from extraction.models.encoding.length_buckets import BATCH_TOKENS, by_budget
from extraction.models.encoding.lexicon import Lexicon
from extraction.models.inference.decision import confidence_of
from extraction.models.inference.prediction import Prediction
from extraction.spans import Category, Example, Relation, Span

if TYPE_CHECKING:
    from extraction.models.card import ModelCard

CONTEXT_TOKENS = 30


@dataclass(frozen=True)
class TokenLogits:
    """A text as the network saw it; decoding it again, at another temperature say, is cheap.

    Each head's scores are (tokens, that head's size).
    """

    text: str
    tokens: Tokens
    entities: Floats
    relations: Floats
    attributes: Floats
    categories: Floats


class Extractor:
    """A subclass gives `score` and `weights`."""

    def __init__(self, card: "ModelCard", aligner: Aligner, window: int) -> None:
        """`window` is how many tokens the encoder reads at once."""
        self.card, self.aligner, self.lexicon = card, aligner, Lexicon(card.rules)
        self._prompted = card.recipe.method == "prompt"
        self._window = window - self._prompted * (CONTEXT_TOKENS + 1)
        self._entities = entity_decoder(card)
        self._relations = (
            RelationDecoder(card) if card.recipe.relations == "pointer" and card.relations else None
        )
        self._attributes, self._categories = AttributeDecoder(card), CategoryDecoder(card)
        card.decision = replace(card.decision, nests=self._entities.nests)

    def score(self, rows: Sequence[InputWindow]) -> Iterator[tuple[int, Floats]]:
        """Yield each window's position in `rows` with its (tokens, all heads' scores), in any order."""
        raise NotImplementedError

    def weights(self) -> Weights:
        """Give the weights that stand above the tokens' scores."""
        raise NotImplementedError

    def ask_about(self, definitions: dict[str, str]) -> None:
        """Add the labels that it lacks, if it reads labels' names. The others keep the prompts that they had."""
        if self._prompted:
            new = {name: about for name, about in definitions.items() if name not in self.card.labels}
            self.card.definitions |= new
            self.card.labels += new  # the decoder and the head share this list

    def passes(self, rows: Sequence[InputWindow]) -> list[Sequence[InputWindow]]:
        """Give the rows for each pass of the network, whose scores stand side by side. A prompt takes one a label."""
        if not self._prompted:
            return [rows]
        prompts = (f"{label} {self.card.definitions.get(label, '')}" for label in self.card.labels)
        contexts = [self.aligner.tokenize(prompt).ids[:CONTEXT_TOKENS] for prompt in prompts]
        return [[replace(row, context=context) for row in rows] for context in contexts]

    def input_windows(self, example: Example, tokens: Tokens) -> list[tuple[range, InputWindow]]:
        """Cut a text into what the network reads, each piece with its stretch of tokens."""
        recipe = self.card.recipe
        about = example.meta.get(recipe.context_field) if recipe.context_field else None
        context = self.aligner.tokenize(str(about)[:200]).ids[:CONTEXT_TOKENS] if about is not None else []
        features = self.lexicon.features(example.text)[tokens.starts] if recipe.dictionary else None
        rows = []
        for window in windows(example.text, tokens, self._window - len(context) - bool(context)):
            part = slice(window.start, window.stop)
            rows.append(
                (window, InputWindow(tokens.ids[part], context, None if features is None else features[part]))
            )
        return rows

    def _blank(self, text: str) -> tuple[TokenLogits, Floats]:
        """A text's logits, and the one array of which they are views."""
        tokens = self.aligner.tokenize(text)
        heads = (self._entities, self._relations, self._attributes, self._categories)
        *cuts, size = accumulate(head.size if head else 0 for head in heads)
        scores = np.zeros((len(tokens), size), dtype=np.float32)
        return TokenLogits(text, tokens, *np.hsplit(scores, cuts)), scores

    def read(self, examples: Sequence[Example]) -> list[TokenLogits]:
        """Compute each text's logits.

        A long one is read window by window, and sewn together in the middle of each overlap. It is then decoded
        whole, so no entity is cut or found twice at a seam.
        """
        logits, rows, places = [], [], []
        for example in examples:
            text_logits, scores = self._blank(example.text)
            logits.append(text_logits)
            cut = self.input_windows(example, text_logits.tokens)
            seams = [
                0,
                *((left.stop + right.start) // 2 for (left, _), (right, _) in pairwise(cut)),
                len(scores),
            ]
            for (window, row), (start, end) in zip(cut, pairwise(seams), strict=False):
                rows.append(row)
                places.append((scores[start:end], start - window.start))
        for index, scores in self.score(rows):
            own, first = places[index]
            own[:] = scores[first : first + len(own)]
        return logits

    def candidates(self, logits: Sequence[TokenLogits], temperature: float) -> list[Candidates]:
        """Decode every span above the confidence floor. Offsets are in characters."""
        found: list[Candidates] = [([], set()) for _text in logits]
        weights = self.weights()
        for group in by_budget([len(each.tokens) for each in logits], 2 * BATCH_TOKENS):
            if self.card.labels and (group := [index for index in group if len(logits[index].tokens)]):
                decoded = self._entities.find_all([logits[n].entities for n in group], weights, temperature)
                for index, (likely, best) in zip(group, decoded, strict=True):
                    place = logits[index].tokens.to_characters
                    found[index] = self._calibrated(sorted(map(place, likely))), set(map(place, best))
        return found

    def _calibrated(self, spans: list[Span]) -> list[Span]:
        if not self.card.entity_calibration:
            return spans
        chances = platt([confidence_of(span) for span in spans], *self.card.entity_calibration).tolist()
        return [Span(s.start, s.end, s.label, p) for s, p in zip(spans, chances, strict=True)]

    def with_attributes(
        self, logits: TokenLogits, entities: Sequence[Span], temperature: float
    ) -> list[Span]:
        """Give entities with their predicted attributes. One that holds only blanks is left out."""
        placed = {span: at for span in entities if (at := logits.tokens.to_tokens(span))}
        described = self._attributes.described(logits.attributes, list(placed.values()), temperature)
        return [
            replace(each, start=span.start, end=span.end)
            for span, each in zip(placed, described, strict=True)
        ]

    def category_candidates(self, logits: TokenLogits, temperature: float) -> list[Category]:
        """Give every category with its probability."""
        return (
            self._categories.probabilities(logits.categories, temperature) if logits.categories.size else []
        )

    def _links(self, logits: TokenLogits, entities: list[Span], weights: Weights) -> list[Relation]:
        card = self.card
        if self._relations:
            in_tokens = [span for span in map(logits.tokens.to_tokens, entities) if span]
            links = self._relations.find(logits.relations, in_tokens, weights)
        else:
            links = pair(logits.text, entities, card.relations, card.pairing) if card.pairing else []
        if card.relation_calibration:
            own = platt([link.confidence or 0 for link in links], *card.relation_calibration).tolist()
            links = [
                replace(
                    link,
                    confidence=p * confidence_of(entities[link.head]) * confidence_of(entities[link.tail]),
                )
                for link, p in zip(links, own, strict=True)
            ]
        bar = card.relation_threshold if self._relations else 0
        return [link for link in links if (link.confidence or 0) >= bar]

    def decode(self, logits: Sequence[TokenLogits]) -> list[Prediction]:
        """Turn logits into entities with their attributes, relations and categories."""
        predictions, card, weights = [], self.card, self.weights()
        for each, (likely, best) in zip(logits, self.candidates(logits, card.temperature), strict=True):
            hits = self.lexicon.hits(each.text) if card.decision.asks_rules else ()
            entities = card.decision.entities(likely, best, hits)
            if card.attributes:
                entities = self.with_attributes(each, entities, card.attribute_temperature)
            categories = self.category_candidates(each, card.category_temperature)
            links = self._links(each, entities, weights)
            predictions.append(
                Prediction(entities, likely, links, chosen(categories, card.categories), categories)
            )
        return predictions

    def predict(self, texts: Sequence[str | Example]) -> list[Prediction]:
        """Find what the model knows in texts. An Example brings its metadata, which a recipe may read."""
        return self.decode(self.read([Example(text) if isinstance(text, str) else text for text in texts]))
