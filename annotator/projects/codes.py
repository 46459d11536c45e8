"""The lists that code attributes pick from, and whether a value is in its list."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import UUID

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils.translation import gettext_noop as _

from annotator.projects.attributes import code_attributes
from annotator.projects.labels import label_set
from annotator.projects.models import CodeList, Label, Project
from extraction.codes.files import read_codes
from extraction.codes.search import Codes
from extraction.errors import Refused
from extraction.formats import Source


@lru_cache(maxsize=64)
def _list_ids(project_id: int, stamp: UUID) -> dict[str, int]:
    return dict(CodeList.objects.filter(project=project_id).values_list("attribute", "pk"))


@lru_cache(maxsize=4)
def _loaded(project_id: int, created: object, pk: int) -> Codes:
    """A list never changes, so new labels or rules do not make it load again."""
    return Codes(CodeList.objects.filter(pk=pk).values_list("entries", flat=True).first() or "")


def codes_of(project: Project, attribute: str) -> Codes | None:
    """Give a code attribute's list, if one has been uploaded."""
    pk = _list_ids(project.pk, project.stamp).get(attribute)
    return None if pk is None else _loaded(project.pk, project.created, pk)


def upload_codes(
    project: Project, *, attribute: str, file: UploadedFile[Any], encoding: str = ""
) -> CodeList:
    """Replace an attribute's list by a file's. Work that has a code of the old list keeps it."""
    if not any(attribute in code_attributes(label) for label in label_set(project).entities):
        message = _("No label has a code attribute named %(name)s. Add it first.")
        raise Refused("unknown_attribute", message, name=attribute).at(field="attribute")
    with TemporaryDirectory() as folder:
        path = Path(folder, "codes")
        with path.open("wb") as copy:
            copy.writelines(file.chunks())
        entries = read_codes(Source(path, file.name or "", encoding))
    with transaction.atomic():
        project.lock()
        project.code_lists.filter(attribute=attribute).only("pk").delete()
        made = project.code_lists.create(attribute=attribute, size=len(entries), entries="\n".join(entries))
        project.restamp()
    return made


def unlisted_codes(project: Project, label: Label, given: Mapping[str, str]) -> dict[str, str]:
    """Keep the values that are not in their attribute's list. Until there is a list, any code will do."""
    lists = {name: codes_of(project, name) for name in code_attributes(label) if name in given}
    return {name: given[name] for name, codes in lists.items() if codes and given[name] not in codes}


def check_codes(project: Project, label: Label, given: Mapping[str, str]) -> None:
    """Refuse a code that is not in its list."""
    for name, value in unlisted_codes(project, label, given).items():
        message = _("%(value)s is not in the list of %(name)s. Pick one that is, or ask a lead to add it.")
        raise Refused("unknown_code", message, name=name, value=value).at(field="attributes")
