"""One question of a newcomer's qualification. The right answer is shown after each."""

from typing import Any

from django.utils.translation import gettext_noop as _

from annotator.projects.models import Member
from annotator.web.errors import Conflict
from annotator.workflow.models import Task
from annotator.workflow.purposes.base import StartingPoint
from annotator.workflow.purposes.known import KnownAnswer
from annotator.workflow.tasks import qualification
from extraction.spans import Answer


class Qualify(KnownAnswer):
    shown_as = "qualify"

    def start(self, task: Task) -> StartingPoint:
        return StartingPoint(task, Answer(), {"qualification": qualification.progress(task)})

    def stands_alone(self, task: Task) -> bool:
        return True

    def check_can_leave(self) -> None:
        raise Conflict("cannot_skip", _("A qualification task cannot be put off. Give your best answer."))

    def after_storing(self, member: Member) -> None:
        qualification.conclude(member)

    def reply(self, member: Member, task: Task, answer: Answer) -> dict[str, Any]:
        return {"feedback": qualification.marked_answer(member, task, answer)}
