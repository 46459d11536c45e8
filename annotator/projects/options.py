"""A project's settings. Each is declared once, here; the form and the API are made from this list."""

from dataclasses import Field, dataclass, field, fields, replace
from datetime import date
from typing import Any

from django.utils.translation import gettext_noop as _

from extraction.errors import Refused

MAX_TEXT = 500
# The settings page's groups. Those in TEAM_ONLY mean nothing in a solo project.
GOALS, TASKS, PILOTS, CHECKS = _("Goals"), _("Tasks and texts"), _("Pilots"), _("Checking a batch")
PEOPLE, TEST_SETS, TRAINING, FEEDBACK = _("People"), _("Dev and gold sets"), _("Training"), _("Feedback")
TEAM_ONLY = (PILOTS, CHECKS, PEOPLE)


def _option(
    default: Any,
    group: str,
    title: str,
    about: str,
    low: float = 0,
    high: float = 1,
    *,
    admins_only: bool = False,
) -> Any:
    words = {"group": group, "title": title, "about": about}
    return field(default=default, metadata=words | {"low": low, "high": high, "admins_only": admins_only})


def _is_a_day(value: Any) -> bool:
    try:
        return bool(value == "" or date.fromisoformat(value).isoformat() == value)
    except TypeError, ValueError:
        return False


def _check(option: Field[Any], value: Any) -> None:
    kind, low, high = type(option.default), option.metadata["low"], option.metadata["high"]
    if option.name == "deadline":
        good, message = _is_a_day(value), _("“%(name)s” must be a date, such as 2030-12-31, or empty.")
    elif kind is str:
        good = type(value) is str and len(value) <= MAX_TEXT and value.isprintable()
        message = _("“%(name)s” must be a short text.")
    elif kind is bool:
        good, message = type(value) is bool, _("“%(name)s” must be true or false.")
    else:
        good = type(value) in (int, kind) and low <= value <= high
        message = _("“%(name)s” must be a number from %(low)s to %(high)s.")
    if not good:
        raise Refused("bad_setting", message, name=option.name, low=low, high=high).at(field=option.name)


@dataclass(frozen=True)
class Options:
    deadline: str = _option(
        "",
        GOALS,
        _("Deadline"),
        _("The day by which every document should be labelled. The overview says whether you will make it."),
    )
    target_f1: float = _option(
        0.85,
        GOALS,
        _("F1 that the model should reach"),
        _(
            "From 0 to 1. At 0.85, a model finds about 85 in 100 entities, and about 85 in 100 of its marks are right."
        ),
    )
    allow_overlaps: bool = _option(
        True,
        TASKS,
        _("Allow nested and overlapping entities"),
        _("Such as a place inside a company's name. Imports keep them either way."),
    )
    lease_minutes: int = _option(
        30,
        TASKS,
        _("Minutes that an idle person holds a task"),
        _("After that, someone else may get it. Their draft is kept."),
        1,
        1440,
    )
    shown_meta: str = _option(
        "",
        TASKS,
        _("Metadata fields to show beside the text, separated by commas"),
        _("They also become columns under Documents."),
    )
    pilot_required: bool = _option(
        True,
        PILOTS,
        _("Regular batches need a passed pilot"),
        _("In a pilot, several people label the same texts, which shows whether the guideline is clear."),
    )
    pilot_size: int = _option(
        200,
        PILOTS,
        _("Sentences in a pilot"),
        _("Also the size that is proposed for a regular batch. Longer texts count as several sentences."),
        1,
        20_000,
    )
    pilot_agreement: float = _option(
        0.90,
        PILOTS,
        _("Agreement that passes a pilot"),
        _("At 0.9, two people mark 9 in 10 entities in exactly the same way."),
    )
    pilot_ambiguous: float = _option(
        0.85,
        PILOTS,
        _("Agreement under which the guideline is ambiguous"),
        _("Under it, a pilot advises rewriting the guideline; over it, only going through the disputes."),
    )
    second_opinion_share: float = _option(
        0.10,
        CHECKS,
        _("Share of a batch that gets a second opinion"),
        _("At 0.1, one text in ten is labelled by a second person, who sees no suggestions."),
        0,
        0.5,
    )
    min_agreement: float = _option(
        0.85,
        CHECKS,
        _("Lowest agreement of an accepted batch"),
        _("Under it, more second opinions are drawn. If it stays under, the batch is returned."),
    )
    spot_check_share: float = _option(
        0.15,
        CHECKS,
        _("Share of a batch that is spot-checked"),
        _("A larger sample takes more of a checker's time, and leaves less to luck."),
    )
    spot_check_min: int = _option(
        20,
        CHECKS,
        _("Fewest documents in a spot check"),
        _("So that a small batch gets a real check too."),
        1,
        10_000,
    )
    double_sampling: bool = _option(
        False,
        CHECKS,
        _("Draw a second sample when the first is close"),
        _("Good work is returned less often by bad luck, for more checking. The batch form shows the odds."),
    )
    max_error_rate: float = _option(
        0.05,
        CHECKS,
        _("Highest error rate of an accepted batch"),
        _("At 0.05, a batch is returned if its checker corrects more than 5 in 100 entities."),
    )
    feedback_min_agreement: float = _option(
        0.80,
        CHECKS,
        _("Lowest agreement of an accepted feedback batch"),
        _("Lower than for other batches, since the model picks hard texts for these."),
    )
    feedback_max_error_rate: float = _option(
        0.08,
        CHECKS,
        _("Highest error rate of an accepted feedback batch"),
        _("Higher than for other batches, for the same reason."),
    )
    qualification_cases: int = _option(
        10,
        PEOPLE,
        _("Hard cases that a newcomer qualifies on"),
        _("A new annotator labels these before real work. With 0 there is no test."),
        0,
        200,
    )
    qualification_pass: float = _option(
        0.8, PEOPLE, _("F1 that qualifies a newcomer"), _("Under it, a lead admits them or sets a new test.")
    )
    known_answer_share: float = _option(
        0.02,
        PEOPLE,
        _("Share of known answers mixed into the work"),
        _("Adjudicated texts that look like any other task, and show when someone's care slips."),
        0,
        0.5,
    )
    idle_seconds: int = _option(
        120,
        PEOPLE,
        _("Seconds without a change that count as idle"),
        _("A longer pause counts only this much in the ledger's hours."),
        10,
        3600,
    )
    dev_size: int = _option(
        500,
        TEST_SETS,
        _("Documents in the dev set"),
        _(
            "Models are scored on these, and never learn from them. One in five labelled texts goes there until it is full."
        ),
        0,
        100_000,
    )
    group_key: str = _option(
        "",
        TEST_SETS,
        _("Metadata field whose documents share a split, such as a patient"),
        _("So that no model is tested on a patient or a contract that it has learned from."),
    )
    gold_size: int = _option(
        500,
        TEST_SETS,
        _("Sentences in the gold set"),
        _("The size that is proposed for the sealed final test."),
        1,
        20_000,
        admins_only=True,
    )
    near_duplicate: float = _option(
        0.8,
        TEST_SETS,
        _("Share of a gold text that makes a near-duplicate"),
        _("A text that repeats this much of a gold text is kept from every model. Lower keeps more out."),
        0.5,
        1,
        admins_only=True,
    )
    quick_learner: bool = _option(
        True,
        TRAINING,
        _("Learn from submitted work as it comes, for suggestions"),
        _("A small model is refitted in seconds while people label. It only ever suggests."),
    )
    order_by_doubt: bool = _option(
        True,
        TRAINING,
        _("In a solo project, ask about doubtful texts first"),
        _("A model learns more from those than from texts in the order of their file."),
    )
    retrain_documents: int = _option(
        0,
        TRAINING,
        _("Retrain after this many newly accepted documents (0: never)"),
        _("The new version serves only if it is no worse on the dev set."),
        0,
        1_000_000,
        admins_only=True,
    )
    retrain_days: int = _option(
        0,
        TRAINING,
        _("Retrain every so many days (0: never)"),
        _("A retrain takes minutes to hours of a worker's time."),
        0,
        365,
        admins_only=True,
    )
    feedback_days: int = _option(
        7,
        FEEDBACK,
        _("Run feedback every so many days (0: never)"),
        _("Feedback makes a batch of the texts that the serving model is least sure of."),
        0,
        365,
    )
    feedback_doubtful: int = _option(
        200,
        FEEDBACK,
        _("Doubtful documents in a feedback batch"),
        _("The model learns most from these."),
        0,
        10_000,
    )
    feedback_random: int = _option(
        100,
        FEEDBACK,
        _("Random documents in a feedback batch"),
        _("These show how the model does on ordinary texts, and catch errors that it is sure of."),
        0,
        10_000,
    )
    feedback_scored: int = _option(
        10_000,
        FEEDBACK,
        _("Documents scored for one feedback batch"),
        _("The model reads this many to choose from. More takes longer."),
        1,
        1_000_000,
    )
    band_low: float = _option(
        0.4,
        FEEDBACK,
        _("The band starts at this confidence"),
        _("An entity whose confidence lies in the band counts as doubtful."),
    )
    band_high: float = _option(
        0.7, FEEDBACK, _("The band ends at this confidence"), _("A wider band counts more texts as doubtful.")
    )
    live_feedback: bool = _option(
        True,
        FEEDBACK,
        _("Doubtful and random texts sent to predict go into the pool"),
        _("Turn it off if what programs send must not be stored."),
    )
    live_random_share: float = _option(
        0.02,
        FEEDBACK,
        _("Share of those texts that is taken at random"),
        _("At 0.02, one text in fifty is kept even if the model is sure of it."),
    )
    live_cap: int = _option(
        10_000,
        FEEDBACK,
        _("Most texts that are kept from predict"),
        _("Once it is reached, no more are stored."),
        0,
        1_000_000,
    )

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Options:
        """Read a project's or a batch's settings, passing over those that a later release has removed."""
        return cls(**{name: value for name, value in stored.items() if name in cls.__dataclass_fields__})

    def changed(self, changes: dict[str, Any]) -> Options:
        """Apply changes that come from outside, checking each."""
        known = {option.name: option for option in fields(self)}
        for name, value in changes.items():
            if name not in known:
                message = _("There is no setting “%(name)s”. Choose from: %(known)s.")
                raise Refused("unknown_setting", message, name=name, known=", ".join(known)).at(
                    field="settings"
                )
            _check(known[name], value)
        options = replace(self, **changes)
        if options.band_low > options.band_high:
            raise Refused("bad_setting", _("The band cannot end before it starts.")).at(field="band_high")
        return options


ADMINS_ONLY = frozenset(option.name for option in fields(Options) if option.metadata["admins_only"])
