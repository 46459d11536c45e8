"""Each option of a recipe does what it says."""

import random
from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from extraction.demo import demo_examples
from extraction.errors import Refused
from extraction.models.card import ModelCard
from extraction.models.encoding.encoder import Encoder
from extraction.models.encoding.lexicon import Lexicon
from extraction.models.inference import calibration
from extraction.models.inference.decision import Decision
from extraction.models.inference.prediction import Prediction
from extraction.models.inference.scoring import f1_of
from extraction.models.presets import parse_recipe
from extraction.models.recipe import Recipe
from extraction.models.tagger import Tagger
from extraction.models.training import loop, pipeline
from extraction.models.training.augmentation import augmented
from extraction.models.training.auto_config import Outline, choose, fill_in
from extraction.models.training.batches import epoch
from extraction.models.training.collapse import CollapseMonitor
from extraction.models.training.data import TrainingData
from extraction.models.training.distillation import TeacherOutput, averaged, ensemble, pseudo_labelled
from extraction.models.training.pipeline import train
from extraction.spans import Example, Relation, Span

EXAMPLES = demo_examples()
SMALL = TrainingData(EXAMPLES[:16], EXAMPLES[16:24], EXAMPLES[24:40])


@pytest.fixture
def brief(tiny_encoder):
    """Two steps: enough to see what moves."""
    return Recipe(encoder=str(tiny_encoder), by_character=True, epochs=2, min_steps=1, warm_up=0)


@pytest.fixture
def longer(brief):
    return replace(brief, min_steps=60, encoder_rate=1e-3, head_rate=2e-2)


@pytest.fixture(autouse=True)
def untrained_is_no_collapse(monkeypatch, request):
    if "collapse" not in request.node.name:
        monkeypatch.setattr("extraction.models.training.collapse.JUDGED_FROM", 2)


def untrained(recipe, labels=("A", "B")):
    torch.manual_seed(0)
    return Tagger(Encoder(recipe.encoder), ModelCard(list(labels), recipe)).eval()


def moved(model, recipe):
    """How far each of the encoder's weights has gone."""
    start = dict(Encoder(recipe.encoder).named_parameters())
    return {
        name: (weight - start[name]).abs().max().item() for name, weight in model.encoder.named_parameters()
    }


def loss_of(recipe, example):
    tagger = untrained(recipe)
    targets = list(tagger.targets(example, Counter()))
    tagger.heads.entities.fit_class_weights(targets)
    return tagger.heads.loss(tagger([target.row for target in targets]), targets).item()


@pytest.mark.parametrize(
    "stored", ["nope", 3, {"epochs": 0}, {"typo": 1}, {"head": "x"}, {"members": [{"dropout": 2}]}]
)
def test_a_bad_recipe_is_refused(stored):
    with pytest.raises(Refused, match="recipe"):
        parse_recipe(stored)


def test_encoder_and_head_have_their_own_rates(brief):
    recipe = replace(brief, encoder_rate=1e-6, head_rate=0.1)
    model = train(SMALL, recipe)
    assert (
        0
        < max(moved(model, recipe).values())
        < 1e-5
        < 0.01
        < model.heads.entities.crf.transitions.abs().max()
    )


def test_adapters_move_only_the_linear_layers_and_by_their_rank(brief):
    recipe = replace(brief, adapters=2, adapter_rate=0.05, encoder_rate=1e-9)
    model = train(SMALL, recipe)
    far = {name for name, distance in moved(model, recipe).items() if distance > 1e-3}
    layers = {f"{n}.weight" for n, each in model.encoder.named_modules() if isinstance(each, torch.nn.Linear)}
    assert far <= layers
    assert len(far) >= 4
    change = model.encoder.get_parameter(min(far)) - Encoder(recipe.encoder).get_parameter(min(far))
    assert torch.linalg.matrix_rank(change, rtol=0.01) == 2


@pytest.mark.parametrize(
    ("changes", "layers", "chosen"),
    [
        ({}, 12, (16, "third", 4, 8)),
        ({}, 3, (0, 0, 5, 16)),
        ({"fgm": 0.5, "epochs": 9}, 12, (0, 0, 9, 16)),
        ({"encoder_rate": 3e-5}, 12, (0, 0, 5, 16)),
    ],
)
def test_auto_takes_adapters_unless_the_weights_themselves_must_move(changes, layers, chosen):
    recipe, _reasons = fill_in(parse_recipe(changes), Outline(600, 24_000, 0, encoder_layers=layers))
    assert (recipe.adapters, recipe.frozen_layers, recipe.epochs, recipe.batch_size) == chosen


def test_long_documents_count_as_the_sentences_in_them():
    def chosen(documents):
        return fill_in(parse_recipe("auto"), Outline(documents, 600 * documents, 4000))[0]

    assert (chosen(40).pseudo, chosen(40).pool_size, chosen(60).pseudo) == ("student", 300, "none")
    assert chosen(40).rows_a_batch(500) == 2


def test_warm_up_starts_from_nothing(brief):
    recipe = replace(brief, epochs=1, warm_up=1)
    assert max(moved(train(SMALL, recipe), recipe).values()) == 0


def test_frozen_layers_stay(brief):
    encoder = Encoder(brief.encoder)
    encoder.model.config.num_hidden_layers = 2
    encoder.model.encoder.layer.append(type(encoder.model.encoder.layer[0])(encoder.model.config))
    encoder.freeze(1)
    assert {name.split(".")[3] for name, weight in encoder.named_parameters() if weight.requires_grad} == {
        "1"
    }


def test_early_stopping_ends_a_run_that_does_not_improve(brief):
    events = []
    train(SMALL, replace(brief, epochs=10, patience=2, encoder_rate=1e-9, head_rate=1e-9), events.append)
    assert [event["step"] for event in events if "loss" in event] == [1, 2, 3]


@pytest.mark.parametrize(("start", "nudges"), [(0.0, 4), (0.5, 2)])
def test_fgm_nudges_the_embeddings_by_epsilon_and_puts_them_back(brief, monkeypatch, start, nudges):
    sizes, nudged = [], loop.fgm_perturbation

    @loop.contextmanager
    def watched(table, epsilon):
        before = table.detach().clone()
        with nudged(table, epsilon):
            sizes.append((table - before).norm().item())
            yield
        assert torch.allclose(table, before, atol=1e-6)

    monkeypatch.setattr(loop, "fgm_perturbation", watched)
    train(SMALL, replace(brief, epochs=4, fgm=0.5, fgm_from=start))
    assert sizes == pytest.approx([0.5] * nudges, abs=1e-3)


def test_the_token_loss_is_added_with_its_weight_and_focal_loss_shrinks_it(brief):
    example = Example("青禾科技在合肥", [Span(0, 4, "A")])
    crf, tokens = loss_of(brief, example), loss_of(replace(brief, head="softmax"), example)
    assert loss_of(replace(brief, token_loss=0.3), example) == pytest.approx(crf + 0.3 * tokens, rel=1e-4)
    assert loss_of(replace(brief, head="softmax", focal=2.0), example) < 0.95 * tokens


def test_class_weights_are_inverse_square_roots_within_bounds(brief):
    tagger = untrained(replace(brief, class_weights=True, scheme="BIO"))
    spans = [Span(n, n + 1, "A") for n in range(16)] + [Span(20, 25, "B")]
    tagger.heads.entities.fit_class_weights(list(tagger.targets(Example("好" * 100, spans), Counter())))
    weights = dict(zip(tagger.heads.entities.tags, tagger.heads.entities.tag_weights.tolist(), strict=True))
    assert weights == {"O": 0.5, "B-A": 0.5, "I-A": 2, "B-B": 2, "I-B": 1}


def rows_of(recipe, counts):
    examples = [
        Example("好去", [Span(0, 1, label)] if label else [])
        for label, count in counts.items()
        for _ in range(count)
    ]
    tagger = untrained(recipe)
    return [target for example in examples for target in tagger.targets(example, Counter())]


def test_every_batch_has_its_share_of_rare_labels(brief):
    for batch in epoch(rows_of(brief, {"A": 200, "B": 3}), replace(brief, rare_share=0.1), random.Random(0)):
        assert sum(row.entities[0].label == "B" for row in batch) >= 0.1 * len(batch)


@pytest.mark.parametrize("empty", [3, 20, 500])
def test_texts_without_entities_are_held_to_their_share(brief, empty):
    batches = epoch(rows_of(brief, {"A": 80, "": empty}), replace(brief, limit_empty=True), random.Random(0))
    rows = [row for batch in batches for row in batch]
    assert sum(bool(row.entities) for row in rows) == 80
    assert 0.15 <= 1 - 80 / len(rows) <= 0.25


def test_augmentation_swaps_mentions_of_one_label_and_recombines_long_ones():
    def example(person, company):
        return Example(f"{person}在{company}。", [Span(0, 2, "P"), Span(3, 9, "O")], [Relation(0, 1, "r")])

    made = augmented(
        [example("叶澜", "合肥青禾科技"), example("方屿", "厦门蓝湾物流")], 100, random.Random(0)
    )
    found = {
        (e.text[head.start : head.end], e.text[tail.start : tail.end])
        for e in made
        for head, _name, tail in e.answer.triples()
    }
    assert {person for person, _company in found} == {"叶澜", "方屿"}
    assert {company for _person, company in found} == {
        "合肥青禾科技",
        "厦门蓝湾物流",
        "合肥青湾物流",
        "厦门蓝禾科技",
    }


def test_a_metadata_field_tells_like_texts_apart(longer):
    examples = [
        Example("青禾", [Span(0, 2, label)], meta={"科室": about})
        for label, about in (("A", "医药"), ("B", "汽车"))
    ] * 8
    assert (
        f1_of(
            examples, train(TrainingData(examples), replace(longer, context_field="科室")).predict(examples)
        )
        == 1
    )


def test_dictionary_features_mark_terms_and_rule_hits():
    features = Lexicon(
        [{"label": "A", "terms": ["合肥", "合肥市"]}, {"label": "B", "pattern": r"\d+"}]
    ).features("在合肥市7")
    assert [row.nonzero()[0].tolist() for row in features] == [
        [],
        [0, 1, 8, 10],
        [4, 10],
        [5, 9, 10],
        [8, 9, 10],
    ]


def test_dictionary_features_find_a_term_that_training_never_saw(longer, tmp_path):
    rng, characters = random.Random(0), sorted({c for example in EXAMPLES for c in example.text if c >= "一"})
    texts = ["".join(rng.sample(characters, 8)) for _ in range(200)]
    examples = [Example(text, [Span(n % 7, n % 7 + 2, "A")]) for n, text in enumerate(texts)]
    rules = [{"label": "A", "terms": [e.text[e.entities[0].start : e.entities[0].end] for e in examples]}]
    train(
        TrainingData(examples[:180], rules=rules), replace(longer, dictionary=True, encoder_rate=1e-6)
    ).save(tmp_path)
    assert f1_of(examples[180:], Tagger.load(tmp_path).predict(examples[180:])) > 0.9


def stages(material, recipe):
    events = []
    model = train(material, recipe, events.append)
    return model, list(dict.fromkeys(event["stage"] for event in events))


def test_a_student_reads_the_pool_and_then_the_real_labels(brief):
    model, seen = stages(SMALL, replace(brief, pseudo="student"))
    assert (seen, model.card.counts["pseudo_labelled"]) == (
        ["teacher", "labelling", "student", "training"],
        16,
    )


def guess(*chances):
    spans = [Span(n, n + 1, "A", chance) for n, chance in enumerate(chances)]
    return Prediction(spans, spans)


@pytest.mark.parametrize(("confidence", "kept"), [(0.95, ["a"]), (None, [])])
def test_the_filter_keeps_texts_with_two_confident_entities(brief, confidence, kept):
    dev = [Example("ab", [Span(0, 1, "A")])]  # where a span of 0.97 was wrong
    opinion = TeacherOutput([guess(0.99, 0.96), guess(0.99, 0.9), guess(0.99)], [guess(0.99, 0.97)])
    recipe = replace(brief, pseudo="filtered", pseudo_confidence=confidence)
    assert [e.text for e in pseudo_labelled([Example(text) for text in "abc"], opinion, dev, recipe)] == kept


def test_the_weight_of_pseudo_labels_ramps_up(brief):
    tagger = untrained(replace(brief, pseudo="ramped"))
    (real,) = tagger.targets(Example("青禾", [Span(0, 2, "A")]), Counter())
    losses = pipeline._loss(tagger, [real, replace(real, pseudo=True)], 0.25)
    assert losses[1].item() == pytest.approx(losses[0].item() / 4)


def test_pretraining_changes_the_encoder_before_training_does(brief):
    recipe = replace(brief, pretrain_epochs=2, encoder_rate=1e-3, frozen_layers=1)
    model, seen = stages(SMALL, recipe)
    assert (seen, max(moved(model, recipe).values()) > 1e-3) == (["pretraining", "training"], True)


@pytest.mark.parametrize("keep_head", [True, False])
def test_starting_from_another_model(brief, longer, tmp_path, keep_head):
    train(SMALL, longer).save(tmp_path)
    still = replace(brief, encoder_rate=1e-9, head_rate=1e-9, keep_head=keep_head)
    model = train(replace(SMALL, start_from=tmp_path), still)
    assert max(moved(model, brief).values()) > 1e-3
    assert (f1_of(SMALL.examples, model.predict(SMALL.examples)) > 0.9) == keep_head


def test_joint_training_moves_the_encoder_and_keeps_the_labels_apart(brief):
    other = [Example("好好好", [Span(0, 2, "别的")])] * 4
    model = train(replace(SMALL, joint=other), replace(brief, encoder_rate=1e-3))
    row = model.encoder.tokenizer.convert_tokens_to_ids("好")  # only the other project has it
    tables = [
        each.model.embeddings.word_embeddings.weight[row] for each in (model.encoder, Encoder(brief.encoder))
    ]
    assert ("别的" in model.card.labels, (tables[0] - tables[1]).abs().max() > 1e-4) == (False, True)


def test_an_ensemble_averages_by_span_and_drops_a_weak_member():
    assert [span.confidence for span in averaged([guess(0.9, 0.6), guess(0.7)]).candidates] == pytest.approx(
        [0.8, 0.3]
    )
    dev, good, weak = (
        [Example("ab", [Span(0, 1, "A")])],
        TeacherOutput([guess(0.8)], [guess(0.9)]),
        TeacherOutput([guess()], [guess()]),
    )
    assert ensemble([good, good, weak], dev).pool[0].entities[0].confidence == pytest.approx(0.8)


def test_folds_and_members_are_distilled_into_one_model(brief, monkeypatch):
    taught, model = [], pipeline._Trainer.model

    def watched(self, recipe, examples, *others, **options):
        taught.append((recipe.head, len(examples)))
        return model(self, recipe, examples, *others, **options)

    monkeypatch.setattr(pipeline._Trainer, "model", watched)
    student = train(SMALL, replace(brief, folds=2, members=({"head": "pointer"},)))
    assert (taught, student.card.counts["pseudo_labelled"]) == (
        [("pointer", 16), ("crf", 8), ("crf", 8), ("crf", 16)],
        16,
    )


def test_decisions():
    long, inner, crossing, near = (
        Span(0, 4, "A", 0.9),
        Span(0, 2, "A", 0.6),
        Span(3, 6, "A", 0.5),
        Span(7, 8, "A", 0.3),
    )
    spans = [long, inner, crossing, near]
    assert Decision().entities(spans) == [long]
    assert Decision(nests=True).entities(spans) == [inner, long]
    assert Decision(nests=True, merges=True).entities(spans) == [long]
    assert Decision(asks_rules=True).entities(spans, hits={near}) == [long, near]


def test_post_processing_is_kept_only_where_it_helps_on_dev(longer):
    material = TrainingData(EXAMPLES[:20], EXAMPLES[20:120], rules=[{"label": "地点", "terms": ["合肥"]}])
    plain, tuned = (train(material, replace(longer, post_process=on)).card for on in (False, True))
    gain = tuned.scores["strict"]["f1"] - plain.scores["strict"]["f1"]
    assert gain >= 0.005 if tuned.decision != plain.decision else gain == 0
    assert not tuned.decision.merges  # nothing nests under a CRF, so it cannot help


@pytest.mark.parametrize("right", [True, False])
def test_post_processing_lets_the_rules_decide_only_where_they_are_right(right):
    """A model that is as unsure of a wrong span as of a right one, of which the rules know one."""
    entity, wrong = Span(0, 2, "地点", 0.3), [Span(at, at + 1, "地点", 0.3) for at in (2, 3, 4)]
    dev = [Example("合肥和青禾", [entity] if right else [])] * 60 + [Example("昆明", [entity])] * 60
    sure = replace(entity, confidence=0.99)
    tagger = SimpleNamespace(
        card=ModelCard(["地点"], Recipe()),
        lexicon=Lexicon([{"label": "地点", "terms": ["合肥"]}]),
        candidates=lambda logits, temperature: [([entity, *wrong], set())] * 60 + [([sure], set())] * 60,
    )
    assert calibration._decision(tagger, [], dev).asks_rules == right


def test_a_killed_run_resumes_from_its_checkpoint(brief, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    recipe, steps = replace(brief, epochs=6), []

    def dying(event):
        steps.append(event["step"])
        if steps == [1, 2, 3]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(SMALL, recipe, dying, checkpoints=tmp_path)
    resumed = train(SMALL, recipe, dying, checkpoints=tmp_path)
    assert steps == [1, 2, 3, 4, 5, 6]
    assert resumed.heads.entities.crf.transitions.max().item() == pytest.approx(
        train(SMALL, recipe).heads.entities.crf.transitions.max().item(), rel=0.05
    )


def test_a_collapse_to_outside_is_stopped_with_a_diagnosis(longer):
    unlabelled = [replace(example, entities=[]) for example in EXAMPLES[:8]]  # the same texts, left blank
    with pytest.raises(Refused, match="left unlabelled"):
        train(TrainingData(EXAMPLES[:8] + unlabelled * 5), replace(longer, min_steps=150))


@pytest.mark.parametrize(("found", "stopped"), [([1, 2, 3, 4], False), ([3, 3, 3, 3], True)])
def test_a_weak_run_counts_as_a_collapse_only_once_it_stops_improving(found, stopped):
    example, ends = Example("好" * 20, [Span(0, 10, "A")]), iter(found)
    tagger = SimpleNamespace(predict=lambda texts: [Prediction([Span(0, next(ends), "A")], [])])
    watcher = CollapseMonitor(tagger, [example], [])
    with pytest.raises(Refused, match="stopped") if stopped else nullcontext():
        assert [watcher(progress)["outside"] for progress in (0.5, 0.6, 0.7, 0.8)][-1] == 0.8


def test_a_small_model_keeps_its_lowest_layers_and_loads_so(brief, tmp_path):
    deep = Encoder(brief.encoder)
    deep.model.config.num_hidden_layers = 3
    type(deep.model)(deep.model.config).save_pretrained(tmp_path / "deep")
    deep.tokenizer.save_pretrained(tmp_path / "deep")
    recipe = parse_recipe(
        {"base": "small", "encoder": str(tmp_path / "deep"), "keep_layers": 1, "min_steps": 1}
    )
    model, seen = stages(SMALL, recipe)
    model.save(tmp_path / "small")
    assert (len(Tagger.load(tmp_path / "small").encoder.model.encoder.layer), seen[0]) == (1, "teacher")


@pytest.mark.parametrize(
    ("documents", "pool", "changes", "reason"),
    [
        (30, 1000, {}, "few_shot"),
        (200, 1000, {}, "student"),
        (30, 1000, {"dropout": 0.3}, "student"),
        (30, 10, {}, "flat"),
    ],
)
def test_the_default_is_the_few_shot_recipe_where_that_wins(documents, pool, changes, reason):
    flat = [replace(example, relations=()) for example in EXAMPLES[:documents]]
    recipe, reasons = choose(parse_recipe(changes), flat, pool)
    assert (reasons[-1], bool(recipe.members)) == (reason, reason == "few_shot")
