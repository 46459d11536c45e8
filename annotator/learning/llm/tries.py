"""A try: the language model labels documents that people have labelled, and is scored against them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.db.models import Q, QuerySet
from django.db.models.functions import Length
from django.utils.translation import gettext_noop as _

from annotator.corpus.models import Document
from annotator.corpus.records import examples_by_id
from annotator.corpus.selectors import visible
from annotator.corpus.splits.model_input import dev_examples, hand_to_models
from annotator.corpus.splits.training_data import dev_set, learnable
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.runner import JobRun
from annotator.learning.llm import labels
from annotator.learning.llm.asking import LlmClient
from annotator.learning.llm.endpoints import require_endpoint, set_instructions
from annotator.learning.llm.outputs import TriedDocument, TryJson
from annotator.learning.llm.prompts import prompt_of, prompt_row
from annotator.learning.models import LlmTry
from annotator.learning.selectors import accepted, up_to
from annotator.learning.training.trainer_files import choice_attributes
from annotator.prelabels.models import Suggestion
from annotator.projects import audit
from annotator.projects.comparison import same_answer
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.web.errors import Conflict
from extraction.models.training.schema import with_choices
from extraction.quality.scores import Scores, main_tally, score
from extraction.records import dump_record
from extraction.spans import Answer, Example

MOST_CHARACTERS = 200_000  # in one try


def labelled(project: Project, *, dev: bool) -> QuerySet[Document]:
    """Select the documents that a try can use: dev's, or the pool's."""
    return accepted(dev_set(project) if dev else learnable(project))


def start_try(member: Member, *, dev: bool, size: int, instructions: str | None = None) -> Job:
    """Keep the instructions, and start the job that tries them. `dev` is the lead's consent to send dev's texts."""
    project = member.project
    endpoint = require_endpoint(project)
    if instructions is not None:
        set_instructions(project, instructions)
    if not labelled(project, dev=dev).exists():
        message = _("There is no accepted document to try it on here. Label some first.")
        raise Conflict("nothing_accepted", message)
    job = jobs.start(project=project, kind="llm-try", creator=member.user, alone=True, dev=dev, size=size)
    if dev:
        audit.record(project, member.user, "llm.dev_sent", model=str(endpoint))
    return job


def _documents(run: JobRun, shown: Mapping[int, Example]) -> dict[int, Example]:
    """The same ones each time, so that tries compare, and none that the prompt shows as an example."""
    project, dev = run.project, run.params["dev"]
    rows = labelled(project, dev=dev).exclude(pk__in=shown).order_by("fingerprint", "id")
    which = Q(pk__in=up_to(rows.values_list("pk", Length("text"))[: run.params["size"]], MOST_CHARACTERS))
    found = dev_examples(project, which) if dev else dict(hand_to_models(project, which))
    if not found:
        raise Conflict(
            "nothing_accepted", _("The few labelled documents all serve as its examples. Label some more.")
        )
    return found


def _scores(project: Project, truth: Mapping[int, Example], answers: Mapping[int, Answer]) -> Scores:
    """A document with no usable reply counts as one in which it found nothing."""
    stated, gold, guesses = choice_attributes(project), [], []
    for pk, example in truth.items():
        guess = example.with_answer(answers.get(pk) or Answer())
        known = [link for link in guess.relations if link.label not in example.unknown_labels]
        gold.append(with_choices(example, stated))
        guesses.append(with_choices(replace(guess, relations=known), stated))
    return score(gold, guesses)


def run_try(run: JobRun) -> None:
    """Score the language model. Its answers on dev are stored too, as machine batches are planned from them."""
    project, replies, truth = run.project, dict[int, Answer | None](), dict[int, Example]()
    client = LlmClient(project, lambda: run.progress("asking", len(replies) / len(truth)))
    prompt = prompt_row(project, client.endpoint, prompt_of(project))
    truth |= _documents(run, client.examples)
    for pk, answer in client.answers({pk: example.text for pk, example in truth.items()}):
        replies[pk] = answer
    answers = {pk: answer for pk, answer in replies.items() if answer is not None}
    if client.problem and not answers:
        raise client.problem
    prompt.save()
    made = LlmTry(
        prompt=prompt,
        on_dev=run.params["dev"],
        scores=_scores(project, truth, answers),
        answers=[[pk, label_set(project).pack(answers[pk]) if pk in answers else None] for pk in truth],
        tokens=client.used["tokens"],
        cached=client.used["cached"],
    )
    if made.on_dev:
        stale = Suggestion.objects.filter(document__in=dev_set(project), source=labels.LLM).exclude(
            version=prompt.pk
        )
        stale.delete()
        labels.store(prompt, answers)
    for _page in labels.restate_confidence(made):
        run.progress("asking", 1)
    with run.finish() as result:
        made.save()
        result |= {
            "id": made.pk,
            "f1": f1_of(made),
            "documents": len(truth),
            "failed": len(truth) - len(answers),
        }
        result |= {"problem": client.problem.to_json()} if client.problem and result["failed"] else {}


def f1_of(tried: LlmTry) -> float | None:
    """Give a try's F1 over entities and categories, as a model version's is counted."""
    return main_tally(tried.scores).f1


def tries_of(project: Project) -> QuerySet[LlmTry]:
    """Select a project's tries."""
    return LlmTry.objects.filter(prompt__project=project).select_related("prompt")


def show_try(tried: LlmTry) -> TryJson:
    """Give a try without its answers."""
    return {
        "id": tried.pk,
        "model": tried.prompt.model,
        "instructions": tried.prompt.instructions,
        "dev": tried.on_dev,
        "f1": f1_of(tried),
        "scores": tried.scores,
        "failed": sum(marks is None for _pk, marks in tried.answers),
        "tokens": tried.tokens,
        "cached": tried.cached,
        "created": tried.created,
    }


def answers_of(tried: LlmTry) -> list[TriedDocument]:
    """List a try's answers beside people's, those that differ first. A document that is now sealed is left out."""
    project, given = tried.prompt.project, dict(tried.answers)
    known, rows = label_set(project), list[Any]()
    for pk, example in examples_by_id(project, accepted(visible(project)).filter(pk__in=given)):
        answer = given[pk] and known.unpack(*given[pk])
        rows.append(
            {
                "document": pk,
                "same": bool(answer) and same_answer(known, answer, example.answer),
                "right": dump_record(example),
                "answer": answer and dump_record(Example(example.text).with_answer(answer)),
            }
        )
    return sorted(rows, key=lambda row: row["same"])
