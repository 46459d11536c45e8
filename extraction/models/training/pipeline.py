"""From material and a recipe to a model: pretraining, teachers, the student, and tuning on dev."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file

from extraction.chunks import chunks
from extraction.errors import Refused, gettext_noop
from extraction.models.card import ModelCard
from extraction.models.decoding.relation_rules import learn_pairing
from extraction.models.encoding.devices import device, device_name
from extraction.models.encoding.encoder import Encoder
from extraction.models.encoding.hub import fetch
from extraction.models.encoding.pretrained import load_tokenizer
from extraction.models.encoding.targets import Target
from extraction.models.inference.calibration import tune_on_dev
from extraction.models.inference.prediction import Prediction
from extraction.models.recipe import Recipe
from extraction.models.registry import METHODS
from extraction.models.tagger import HEAD_FILE, Tagger
from extraction.models.training.augmentation import augmented
from extraction.models.training.auto_config import choose, epochs_for
from extraction.models.training.batches import epoch
from extraction.models.training.collapse import CollapseMonitor
from extraction.models.training.data import TrainingData
from extraction.models.training.distillation import TeacherOutput, ensemble, pseudo_labelled
from extraction.models.training.events import Report, ignore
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


@dataclass
class _Trainer:
    data: TrainingData
    report: Report
    checkpoints: Path | None
    shared_encoder: Encoder | None
    kind: type[Tagger]
    folder: Path | None = None  # of the encoder to start from, if not the recipe's
    phases: int = 0

    def encoder_folder(self, recipe: Recipe) -> Path:
        return self.folder or fetch(
            recipe.encoder, lambda share: self.report({"stage": "downloading", "progress": share})
        )

    def _new_tagger(self, recipe: Recipe) -> Tagger:
        data = self.data
        card = ModelCard(
            data.labels(), recipe, relations=data.relations() if recipe.relations != "none" else {}
        )
        card.device = device_name()
        if METHODS[recipe.method].learns_choices:
            card.categories = category_groups(data.examples, data.categories)
            card.attributes = attribute_choices(data.examples, data.attributes)
        card.rules = list(data.rules) if recipe.dictionary or recipe.post_process else []
        if recipe.relations == "rules":
            cues = {rule["label"]: list(rule.get("terms", ())) for rule in data.rules}
            card.pairing = learn_pairing(data.examples, card.relations, cues)
        encoder = self.shared_encoder or Encoder(
            self.encoder_folder(recipe), recipe.layers, recipe.keep_layers
        )
        encoder.freeze(recipe.frozen_layers or 0)
        card.definitions = dict(data.definitions) if METHODS[recipe.method].reads_definitions else {}
        tagger = self.kind(encoder, card).to(device())
        tagger.prepare(data)
        if recipe.keep_head and data.start_from:
            stored = load_file(data.start_from / HEAD_FILE)
            shapes = [
                {name: value.shape for name, value in state.items()}
                for state in (stored, tagger.heads.state_dict())
            ]
            known = [(c.labels, c.attributes, c.categories) for c in (ModelCard.load(data.start_from), card)]
            if known[0] != known[1] or shapes[0] != shapes[1]:
                raise Refused(
                    "other_head",
                    _("The head can be kept only if the labels and the kind of head are the same."),
                )
            tagger.heads.load_state_dict(stored)
        return tagger

    def _fit(self, phase: TrainingPhase, recipe: Recipe) -> None:
        self.phases += 1
        phase.checkpoint = self.checkpoints and self.checkpoints / f"{self.phases}.pt"
        fit(phase, recipe, self.report)

    def model(
        self,
        recipe: Recipe,
        examples: Sequence[Example],
        pseudo: Sequence[Example] = (),
        stage: str = "training",
    ) -> Tagger:
        rng, data = seeded(recipe.seed), self.data
        tagger = self._new_tagger(recipe)
        loss: Loss = partial(_loss, tagger)
        counts = Counter(documents=len(examples), dev_documents=len(data.dev), answers=len(data.answers))
        rows = _targets(tagger, examples, counts, data.weights)
        extra = [*data.answers, *augmented(examples, round(recipe.augment * len(examples)), rng)]
        rows += _targets(tagger, extra, Counter())
        epochs = epochs_for(recipe, len(rows))
        guessed = _targets(tagger, pseudo, Counter(), pseudo=True)
        tagger.card.counts = dict(counts)
        tagger.heads.entities.fit_class_weights(rows)
        tagger.encoder.remember([target.row for target in rows])
        if guessed and recipe.pseudo not in ("filtered", "ramped"):  # the pool first, then the real labels
            self._fit(
                TrainingPhase(
                    tagger.encoder, tagger.heads, [(loss, b) for b in epoch(guessed, recipe, rng)], "student"
                ),
                recipe,
            )
            guessed = []
        heads, others = torch.nn.ModuleList([tagger.heads]), []
        if data.joint:
            side = Tagger(
                tagger.encoder,
                ModelCard(TrainingData(data.joint).labels(), replace(recipe, dictionary=False)),
            ).to(device())
            heads.append(side.heads)
            others = [
                (partial(_loss, side), b) for b in epoch(_targets(side, data.joint, Counter()), recipe, rng)
            ]
        batches: list[tuple[Loss, Sequence[Target]]] = []
        for number in range(epochs):  # each epoch has every real row, and its share of the rest
            mixed = [(loss, b) for b in epoch(rows + guessed[number::epochs], recipe, rng)]
            mixed += rng.sample(others, min(len(others), len(mixed)))
            batches += rng.sample(mixed, len(mixed))
        monitor = (
            CollapseMonitor(tagger, examples, data.dev, whole_dev=bool(recipe.patience))
            if stage == "training" and not recipe.is_quick
            else None
        )
        self._fit(
            TrainingPhase(tagger.encoder, heads, batches, stage, min(epochs, CURVE_POINTS), monitor), recipe
        )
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
            yield TeacherOutput(self._label(teacher, pool), on_dev, teacher.card.decision.nests)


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
    data = data.cleaned()
    recipe, reasons = choose(recipe, data.examples, len(data.pool))
    rng = seeded(recipe.seed)
    pool = rng.sample(data.pool, min(len(data.pool), recipe.pool_size)) if recipe.reads_pool else []
    trainer = _Trainer(data, report, checkpoints, encoder, kind, data.start_from)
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
    return tagger
