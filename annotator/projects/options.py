"""A project's settings. Each is declared once, here; the form and the API are made from this list."""

from dataclasses import Field, dataclass, field, fields, replace
from typing import Any

from django.utils.translation import gettext_noop as _

from extraction.errors import Refused

MAX_TEXT = 500
GENERAL, QUALITY, LEARNING = _("General"), _("Quality"), _("Learning")


def _option(
    default: Any, group: str, title: str, low: float = 0, high: float = 1, *, admins_only: bool = False
) -> Any:
    about = {"group": group, "title": title, "low": low, "high": high, "admins_only": admins_only}
    return field(default=default, metadata=about)


def _check(option: "Field[Any]", value: Any) -> None:
    kind, low, high = type(option.default), option.metadata["low"], option.metadata["high"]
    if kind is str:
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
    allow_overlaps: bool = _option(True, GENERAL, _("Allow nested and overlapping entities"))
    lease_minutes: int = _option(30, GENERAL, _("Minutes that an idle person holds a task"), 1, 1440)
    shown_meta: str = _option("", GENERAL, _("Metadata fields to show beside the text, separated by commas"))
    group_key: str = _option(
        "", GENERAL, _("Metadata field whose documents share a split, such as a patient")
    )

    pilot_required: bool = _option(True, QUALITY, _("Regular batches need a passed pilot"))
    pilot_agreement: float = _option(0.90, QUALITY, _("Agreement that passes a pilot"))
    second_opinion_share: float = _option(
        0.10, QUALITY, _("Share of a batch that gets a second opinion"), 0, 0.5
    )
    min_agreement: float = _option(0.85, QUALITY, _("Lowest agreement of an accepted batch"))
    spot_check_share: float = _option(0.15, QUALITY, _("Share of a batch that is spot-checked"))
    spot_check_min: int = _option(20, QUALITY, _("Fewest documents in a spot check"), 1, 10_000)
    max_error_rate: float = _option(0.05, QUALITY, _("Highest error rate of an accepted batch"))
    pilot_size: int = _option(200, QUALITY, _("Sentences in a pilot"), 1, 20_000)
    pilot_ambiguous: float = _option(0.85, QUALITY, _("Agreement under which the guideline is ambiguous"))
    feedback_min_agreement: float = _option(
        0.80, QUALITY, _("Lowest agreement of an accepted feedback batch")
    )
    feedback_max_error_rate: float = _option(
        0.08, QUALITY, _("Highest error rate of an accepted feedback batch")
    )
    qualification_cases: int = _option(10, QUALITY, _("Hard cases that a newcomer qualifies on"), 0, 200)
    qualification_pass: float = _option(0.8, QUALITY, _("F1 that qualifies a newcomer"))
    known_answer_share: float = _option(
        0.02, QUALITY, _("Share of known answers mixed into the work"), 0, 0.5
    )
    idle_seconds: int = _option(120, QUALITY, _("Seconds without a change that count as idle"), 10, 3600)
    gold_size: int = _option(500, QUALITY, _("Sentences in the gold set"), 1, 20_000, admins_only=True)
    near_duplicate: float = _option(
        0.8, QUALITY, _("Share of a gold text that makes a near-duplicate"), 0.5, 1, admins_only=True
    )

    dev_size: int = _option(500, LEARNING, _("Documents in the dev set"), 0, 100_000)
    quick_learner: bool = _option(True, LEARNING, _("Learn from submitted work as it comes, for suggestions"))
    order_by_doubt: bool = _option(True, LEARNING, _("In a solo project, ask about doubtful texts first"))
    retrain_documents: int = _option(
        0,
        LEARNING,
        _("Retrain after this many newly accepted documents (0: never)"),
        0,
        1_000_000,
        admins_only=True,
    )
    retrain_days: int = _option(
        0, LEARNING, _("Retrain every so many days (0: never)"), 0, 365, admins_only=True
    )
    feedback_days: int = _option(7, LEARNING, _("Run feedback every so many days (0: never)"), 0, 365)
    live_feedback: bool = _option(
        True, LEARNING, _("Doubtful and random texts sent to predict go into the pool")
    )
    live_random_share: float = _option(0.02, LEARNING, _("Share of those texts that is taken at random"))
    live_cap: int = _option(10_000, LEARNING, _("Most texts that are kept from predict"), 0, 1_000_000)
    band_low: float = _option(0.4, LEARNING, _("The band starts at this confidence"))
    band_high: float = _option(0.7, LEARNING, _("The band ends at this confidence"))
    feedback_doubtful: int = _option(200, LEARNING, _("Doubtful documents in a feedback batch"), 0, 10_000)
    feedback_random: int = _option(100, LEARNING, _("Random documents in a feedback batch"), 0, 10_000)
    feedback_scored: int = _option(
        10_000, LEARNING, _("Documents scored for one feedback batch"), 1, 1_000_000
    )

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Options":
        """Read a project's or a batch's settings, passing over those that a later release has removed."""
        return cls(**{name: value for name, value in stored.items() if name in cls.__dataclass_fields__})

    def changed(self, changes: dict[str, Any]) -> "Options":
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
