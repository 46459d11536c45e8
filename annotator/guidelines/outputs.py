"""The guideline and its hard cases, as the API gives them."""

from datetime import datetime
from typing import TypedDict

from extraction.shapes import AnswerJson


class HardCaseJson(AnswerJson):
    id: int
    document: int
    text: str
    note: str


class GuidelineJson(TypedDict):
    version: int
    text: str
    html: str
    changes_html: str | None
    hard_cases: list[HardCaseJson]


class GuidelineVersion(TypedDict):
    id: int
    version: int
    text: str
    summary: str
    created: datetime
