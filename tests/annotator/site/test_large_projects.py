"""Their times are benchmarks/exchange.py's business. Here: no more queries, and no lock that is held for long."""

import threading

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotator.exchange.imports.writer import Writer


def lines(first, last):
    return "".join(f'{{"text": "第{n}条记录"}}\n' for n in range(first, last + 1))


def queries(solo):
    counts = []
    for act in (
        lambda: solo.get("documents/"),
        lambda: solo.client.get(f"/projects/{solo.project.pk}/documents/"),
        solo.next,
    ):
        act()
        with CaptureQueriesContext(connection) as captured:
            act()
        counts.append(len(captured))
    return counts


@pytest.mark.django_db(transaction=True)
def test_100_000_documents_cost_no_more_queries_and_block_no_save(solo, monkeypatch):
    saved, write = [], Writer.write

    def save():
        saved.extend(solo.work([], limit=1))
        connection.close()

    def save_from_another_connection():
        (thread := threading.Thread(target=save)).start()
        thread.join(20)

    def writing(writer, drafts):
        write(writer, drafts)
        if not saved:
            save_from_another_connection()

    solo.upload(lines(1, 100))
    small = queries(solo)
    monkeypatch.setattr(Writer, "write", writing)
    assert (solo.upload(lines(101, 100_000))["state"], len(saved)) == ("done", 1)
    assert [now <= then for now, then in zip(queries(solo), small, strict=True)] == [True] * 3
    stream = solo.api.get(f"/api/v1/projects/{solo.project.pk}/export/?scope=all").streaming_content
    start = next(stream)
    save_from_another_connection()
    assert (len(saved), (start + b"".join(stream)).count(b"\n")) == (2, 100_000)
