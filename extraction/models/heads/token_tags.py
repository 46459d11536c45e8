"""Heads that give each token one tag: the CRF, and a plain softmax."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from extraction.models.card import ModelCard
from extraction.models.encoding.targets import Target
from extraction.models.heads.base import Head, real_tokens
from extraction.models.heads.crf import NEVER, Crf
from extraction.tags import spans_to_tags, tag_names

WEIGHT_RANGE = (0.5, 3.0)
TOKEN_LOSS = 0.25  # where class weights or focal loss need one and the recipe names none


class SoftmaxHead(Head):
    """Its cost in training grows with the number of tags, not with the square."""

    tag_weights: Tensor

    def __init__(self, width: int, card: ModelCard) -> None:
        self.tags = tag_names(card.labels, card.recipe.scheme or "BIOES")
        super().__init__(width, card, len(self.tags))
        self._numbers = {tag: number for number, tag in enumerate(self.tags)}
        self.register_buffer("tag_weights", torch.ones(self.size), persistent=False)

    def allowed(self, target: Target) -> Tensor:
        """Mark the tags that each token may have, as (tokens, tags)."""
        if target.prepared is None:
            tags = spans_to_tags(target.entities, len(target), self.recipe.scheme or "BIOES")
            allowed = torch.nn.functional.one_hot(
                torch.tensor([self._numbers[tag] for tag in tags]), self.size
            ).bool()
            if target.unknown_labels:  # what looks like O may be an entity that nobody looked for
                allowed |= allowed[:, :1] & torch.tensor(
                    [tag[2:] in target.unknown_labels for tag in self.tags]
                )
            target.prepared = allowed | target.unknown[:, None]
        return target.prepared

    def fit_class_weights(self, targets: Sequence[Target]) -> None:
        """Weigh rare tags more, if the recipe says so."""
        if self.recipe.class_weights:
            allowed = torch.cat([self.allowed(target) for target in targets])
            counts = allowed[allowed.sum(1) == 1].sum(0).float().clamp(min=1)
            self.tag_weights.copy_((counts.median() / counts).sqrt().clamp(*WEIGHT_RANGE))

    def _padded(self, targets: Sequence[Target]) -> Tensor:
        allowed = [self.allowed(target) for target in targets]
        return pad_sequence(allowed, batch_first=True, padding_value=True).to(self.tag_weights.device)

    def _token_loss(self, scores: Tensor, lengths: Tensor, allowed: Tensor) -> Tensor:
        right = scores.log_softmax(-1).masked_fill(~allowed, NEVER).logsumexp(-1)  # (batch, tokens)
        weights = self.tag_weights[allowed.int().argmax(-1)] * real_tokens(lengths, scores.shape[1])
        return -(weights * (1 - right.detach().exp()).clamp(min=0) ** self.recipe.focal * right).sum(1)

    def loss(self, scores: Tensor, lengths: Tensor, targets: Sequence[Target]) -> Tensor:
        """Compute each text's loss over single tokens."""
        return self._token_loss(scores, lengths, self._padded(targets))


class CrfHead(SoftmaxHead):
    def __init__(self, width: int, card: ModelCard) -> None:
        super().__init__(width, card)
        self.crf = Crf(card.labels, card.recipe.scheme or "BIOES")

    def loss(self, scores: Tensor, lengths: Tensor, targets: Sequence[Target]) -> Tensor:
        """Compute each text's negative log-likelihood."""
        allowed, recipe = self._padded(targets), self.recipe
        loss = self.crf.loss(scores, lengths, allowed).float()
        needs_one = recipe.class_weights or recipe.focal
        if weight := recipe.token_loss or (TOKEN_LOSS if needs_one else 0):
            loss = loss + weight * self._token_loss(scores, lengths, allowed)
        return loss
