"""From material and a recipe to a model: pretraining, teachers, the student, and tuning on dev."""

import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file

from extraction.chunks import chunks
from extraction.errors import Refused, gettext_noop
from extraction.models.card import ModelCard
from extraction.models.decoding.relation_rules import learn_pairing
from extraction.models.encoding.adapters import adapted
from extraction.models.encoding.devices import device, device_name
from extraction.models.encoding.encoder import Encoder
from extraction.models.encoding.frozen_layers import Outputs, no_outputs
from extraction.models.encoding.hub import fetch
from extraction.models.encoding.pretrained import count_layers, load_tokenizer
from extraction.models.encoding.targets import Target
from extraction.models.inference.calibration import tune_on_dev
from extraction.models.inference.prediction import Prediction
from extraction.models.recipe import Recipe
from extraction.models.registry import METHODS
from extraction.models.tagger import HEAD_FILE, Tagger
from extraction.models.training.augmentation import augmented
from extraction.models.training.auto_config import Outline, choose, epochs_for, fill_in, finishing
from extraction.models.training.batches import epoch
from extraction.models.training.collapse import CollapseMonitor
from extraction.models.training.data import TrainingData
from extraction.models.training.distillation import TeacherOutput, ensemble, pseudo_labelled
from extraction.models.training.events import Report, ignore
from extraction.models.training.going_on import NEW_EPOCHS, History, replayed
from extraction.models.training.loop import CURVE_POINTS, Loss, TrainingPhase, fit, seeded
from extraction.models.training.pretraining import pretrain
from extraction.models.training.schema import attribute_choices, category_groups
from extraction.spans import Example

_ = gettext_noop


def _loss(tagger: Tagger, batch: Sequence[Target], progress: float) -> torch.Tensor:
    losses = tagger.heads.loss(tagger([target.row for target in batch]), batch)
    # Ramped pseudo-labels count for more as it learns.
    ramp = progress if tagger.card.recipe.pseudo == "ramped" else 1
    return losses * losses.new_tensor([target.weight * (ramp if target.pseudo else 1) for target in batch])


def _targets(
    tagger: Tagger,
    examples: Sequence[Example],
    counts: Counter[str],
    weights: Mapping[str, float] = {},
    *,
    pseudo: bool = False,
) -> list[Target]:
    return [
        replace(t, pseudo=pseudo, weight=weights.get(e.text, 1))
        for e in examples
        for t in tagger.targets(e, counts)
    ]


def _adapters(tagger: Tagger) -> AbstractContextManager[None]:
    recipe = tagger.card.recipe
    wanted = recipe.adapters and any(weight.requires_grad for weight in tagger.encoder.parameters())
    return adapted(tagger.encoder.model, recipe.adapters or 0) if wanted else nullcontext()


def _card(data: TrainingData, recipe: Recipe) -> ModelCard:
    card = ModelCard(data.labels(), recipe, relations=data.relations() if recipe.relations != "none" else {})
    card.device = device_name()
    if METHODS[recipe.method].learns_choices:
        card.categories = category_groups(data.examples, data.categories)
        card.attributes = attribute_choices(data.examples, data.attributes)
    card.rules = list(data.rules) if recipe.dictionary or recipe.post_process else []
    if recipe.relations == "rules":
        cues = {rule["label"]: list(rule.get("terms", ())) for rule in data.rules}
        card.pairing = learn_pairing(data.examples, card.relations, cues)
    card.definitions = dict(data.definitions) if METHODS[recipe.method].reads_definitions else {}
    return card


@dataclass
class _Trainer:
    data: TrainingData
    report: Report
    checkpoints: Path | None
    shared_encoder: Encoder | None
    kind: type[Tagger]
    folder: Path | None = None  # of the encoder to start from, if not the recipe's
    phases: int = 0
    frozen_outputs: Outputs = field(default_factory=no_outputs)

    def encoder_folder(self, recipe: Recipe) -> Path:
        return self.folder or fetch(
            recipe.encoder, lambda share: self.report({"stage": "downloading", "progress": share})
        )

    def filled_in(self, asked: Recipe, pool: int) -> tuple[Recipe, list[str]]:
        """Fill in a recipe for the data and the encoder."""
        outline = Outline.of(self.data.examples, pool)
        if asked.adapters is None:
            folder = self.encoder_folder(replace(asked, encoder=asked.encoder or outline.encoder))
            outline = replace(outline, encoder_layers=count_layers(folder))
        return fill_in(asked, outline)

    def _new_tagger(self, recipe: Recipe, heads_from: Path | None) -> Tagger:
        card = _card(self.data, recipe)
        encoder = self.shared_encoder or Encoder(
            self.encoder_folder(recipe), recipe.layers, recipe.keep_layers
        )
        encoder.freeze(recipe.frozen_layers or 0)
        tagger = self.kind(encoder, card).to(device())
        tagger.prepare(self.data)
        if heads_from:
            if not card.has_heads_of(ModelCard.load(heads_from)):
                message = _("The head can be kept only if the labels and the kind of head are the same.")
                raise Refused("other_head", message)
            tagger.heads.load_state_dict(load_file(heads_from / HEAD_FILE))
        return tagger

    def _fit(self, phase: TrainingPhase, recipe: Recipe) -> None:
        self.phases += 1
        phase.checkpoint = self.checkpoints and self.checkpoints / f"{self.phases}.pt"
        fit(phase, recipe, self.report)

    def _learn(
        self,
        tagger: Tagger,
        recipe: Recipe,
        epochs: Sequence[Sequence[Target]],
        rng: random.Random,
        stage: str,
    ) -> None:
        """Train on each epoch's rows, and on as many batches of another project's."""
        data = self.data
        heads, others = torch.nn.ModuleList([tagger.heads]), []
        if data.joint and stage != "student":
            card = ModelCard(TrainingData(data.joint).labels(), replace(recipe, dictionary=False))
            side = Tagger(tagger.encoder, card).to(device())
            heads.append(side.heads)
            rows = _targets(side, data.joint, Counter())
            others = [(partial(_loss, side), batch) for batch in epoch(rows, recipe, rng)]
        batches: list[tuple[Loss, Sequence[Target]]] = []
        for its_rows in epochs:
            mixed = [(partial(_loss, tagger), batch) for batch in epoch(its_rows, recipe, rng)]
            mixed += rng.sample(others, min(len(others), len(mixed)))
            batches += rng.sample(mixed, len(mixed))
        monitor = (
            CollapseMonitor(tagger, data.examples, data.dev, whole_dev=bool(recipe.patience))
            if stage == "training" and not recipe.is_quick
            else None
        )
        self._fit(
            TrainingPhase(tagger.encoder, heads, batches, stage, min(len(epochs), CURVE_POINTS), monitor),
            recipe,
        )

    def _rows(self, tagger: Tagger, examples: Sequence[Example]) -> list[Target]:
        """Make the targets of labelled texts, and count them on the card."""
        data = self.data
        counts = Counter(documents=len(examples), dev_documents=len(data.dev), answers=len(data.answers))
        rows = _targets(tagger, examples, counts, data.weights)
        tagger.card.counts = dict(counts)
        tagger.heads.entities.fit_class_weights(rows)
        return rows

    def model(
        self,
        recipe: Recipe,
        examples: Sequence[Example],
        pseudo: Sequence[Example] = (),
        stage: str = "training",
    ) -> Tagger:
        """Train a model from nothing, or from another project's."""
        rng, data = seeded(recipe.seed), self.data
        tagger = self._new_tagger(recipe, data.start_from if recipe.keep_head else None)
        extra = [*data.answers, *augmented(examples, round(recipe.augment * len(examples)), rng)]
        rows = self._rows(tagger, examples) + _targets(tagger, extra, Counter())
        guessed = _targets(tagger, pseudo, Counter(), pseudo=True)
        tagger.encoder.remember([target.row for target in rows])
        with _adapters(tagger), tagger.encoder.keeping_frozen_outputs(self.frozen_outputs):
            if guessed and recipe.pseudo not in (
                "filtered",
                "ramped",
            ):  # the pool first, then the real labels
                self._learn(tagger, recipe, [guessed], rng, "student")
                recipe, guessed = finishing(recipe), []
            count = epochs_for(recipe, sum(1 / recipe.rows_a_batch(len(row)) for row in rows))
            # Each epoch has every real row, and its share of the rest.
            self._learn(tagger, recipe, [rows + guessed[n::count] for n in range(count)], rng, stage)
            tune_on_dev(tagger, data.dev)
        return tagger

    def next_model(self, recipe: Recipe, history: History) -> Tagger:
        """Go on from the model in `folder`: each epoch has all the new work, and a share of the old."""
        rng, data = seeded(recipe.seed), self.data
        tagger = self._new_tagger(recipe, self.folder)
        self._rows(tagger, data.examples)
        new, old = history.split([*data.examples, *data.answers])
        rows = _targets(tagger, new, Counter())
        again = _targets(tagger, rng.sample(old, replayed(len(new), len(old))), Counter())
        with _adapters(tagger), tagger.encoder.keeping_frozen_outputs(self.frozen_outputs):
            epochs = [rows + again[n::NEW_EPOCHS] for n in range(NEW_EPOCHS)]
            self._learn(tagger, finishing(recipe), epochs, rng, "training")
            tune_on_dev(tagger, data.dev)
        return tagger

    def _label(self, teacher: Tagger, pool: Sequence[Example]) -> list[Prediction]:
        found: list[Prediction] = []
        for chunk in chunks(pool, 20_000, lambda example: len(example.text)):
            self.report({"stage": "labelling", "progress": len(found) / len(pool)})
            found += teacher.predict(chunk)
        return found

    def teacher_outputs(self, recipe: Recipe, pool: Sequence[Example]) -> Iterator[TeacherOutput]:
        examples, plain = self.data.examples, replace(recipe, folds=0, members=(), post_process=False)
        teachers = [(choose(plain.changed(changes), examples, 0)[0], examples) for changes in recipe.members]
        teachers += [
            (plain, [e for n, e in enumerate(examples) if n % recipe.folds != fold])
            for fold in range(recipe.folds)
        ]
        for its_recipe, its_examples in teachers or [(plain, examples)]:
            teacher = self.model(its_recipe, its_examples or examples, stage="teacher")
            teacher.encoder.for_prediction()
            # Its answers on dev only serve to drop a weak one of several, or to tune the filter.
            on_dev = (
                teacher.predict(self.data.dev) if len(teachers) > 1 or recipe.pseudo == "filtered" else []
            )
            with teacher.encoder.keeping_frozen_outputs(self.frozen_outputs):
                on_pool = self._label(teacher, pool)
            yield TeacherOutput(on_pool, on_dev, teacher.card.decision.nests)


def _went_on(trainer: _Trainer, asked: Recipe) -> Tagger | None:
    """Go on from the last model, unless that is unsafe or its heads no longer fit."""
    data = trainer.data
    if not (asked.goes_on and data.after and not data.borrows):
        return None
    history, earlier = History.load(data.after), ModelCard.load(data.after)
    recipe, reasons = trainer.filled_in(asked, 0)
    if not (history and history.goes_on_to(asked, data) and _card(data, recipe).has_heads_of(earlier)):
        return None
    tagger = replace(trainer, folder=data.after).next_model(replace(recipe, pseudo="none"), history)
    tagger.history, tagger.card.reasons = history.extended(data), [*reasons, "went_on"]
    tagger.card.counts |= {
        "pool_documents": earlier.counts["pool_documents"],
        "since_fresh": history.since_fresh,
    }
    return tagger


def train(
    data: TrainingData,
    recipe: Recipe,
    report: Report = ignore,
    *,
    checkpoints: Path | None = None,
    encoder: Encoder | None = None,
    kind: type[Tagger] = Tagger,
) -> Tagger:
    """Train a tagger, with whatever pretraining and teachers its recipe asks for.

    `encoder` is a loaded one for the quick recipe to share, with the outputs that it remembers.
    """
    data, asked = data.cleaned(), recipe
    trainer = _Trainer(data, report, checkpoints, encoder, kind, data.start_from)
    if tagger := _went_on(trainer, asked):
        return tagger
    recipe, reasons = trainer.filled_in(asked, len(data.pool))
    rng = seeded(recipe.seed)
    pool = rng.sample(data.pool, min(len(data.pool), recipe.pool_size)) if recipe.reads_pool else []
    if not encoder:  # a bad one is refused now, not after the teachers have been trained
        for its_recipe in (recipe, *map(recipe.changed, recipe.members)):
            load_tokenizer(trainer.encoder_folder(its_recipe))
    with tempfile.TemporaryDirectory() as scratch:
        if recipe.pretrain_epochs:
            pretrain(trainer.encoder_folder(recipe), Path(scratch), [*pool, *data.examples], recipe, report)
            trainer.folder = Path(scratch)
        pseudo, is_ensemble = [], bool(recipe.folds or recipe.members)
        if is_ensemble or (pool and recipe.pseudo != "none"):
            # With no pool, an ensemble is distilled through made-up texts.
            texts = pool or augmented(data.examples, 2 * len(data.examples), rng)
            output = ensemble(list(trainer.teacher_outputs(recipe, texts)), data.dev)
            pseudo = pseudo_labelled(texts, output, data.dev, recipe)
        tagger = trainer.model(recipe, data.examples, pseudo)
    tagger.card.reasons = reasons
    tagger.card.counts |= {
        "pool_documents": len(pool),
        "pseudo_labelled": len(pseudo),
        "joint_documents": len(data.joint),
    }
    if asked.goes_on and not data.borrows:
        tagger.history = History.fresh(asked, data, pool)
        tagger.card.counts["since_fresh"] = len(data.examples)
    return tagger
