from collections import Counter
from collections.abc import Iterator

from annotator.accounts.models import User
from annotator.corpus.examples import examples
from annotator.corpus.models import Document
from annotator.corpus.selectors import published, visible
from annotator.projects import audit
from annotator.projects.models import Project
from extraction.chunks import chunks
from extraction.formats import writer_for

SCOPES = ("accepted", "all", "gold")


def export(
    *, project: Project, actor: User | None, scope: str = "accepted", format: str = "jsonl"
) -> Iterator[bytes]:
    """The file, in pieces. The caller has checked that the actor may have this scope."""
    write = writer_for(format)
    documents = published(project).filter(split=Document.Split.GOLD) if scope == "gold" else visible(project)
    if scope != "all":
        documents = documents.filter(status=Document.Status.ACCEPTED)
    audit.record(project, actor, "export.gold" if scope == "gold" else "export", scope=scope, format=format)
    lines = write(examples(project, documents, with_authors=scope == "all"), Counter())
    return (b"".join(piece) for piece in chunks(lines, 2**16, len))
