from datetime import timedelta

import pytest
from django.utils import timezone

from annotator.jobs import services
from annotator.jobs.celery import app
from annotator.jobs.models import Job, Worker
from annotator.jobs.outputs import NoResult
from annotator.jobs.registry import KINDS, JobKind
from annotator.jobs.runner import run_job
from annotator.projects.models import AuditEntry

LONG_AGO = timezone.now() - timedelta(minutes=5)


@pytest.fixture
def make(solo, monkeypatch):
    def make(handler):
        monkeypatch.setitem(KINDS, "test", JobKind("Test", handler, NoResult, {}, "", queue="test"))
        return services.create(project=solo.project, kind="test")

    return make


def count_attempts(run):
    with run.finish() as result:
        result["attempt"] = run.job.attempt


def state(job):
    job.refresh_from_db()
    return job.state


def test_a_message_delivered_twice_runs_once(make):
    job = make(count_attempts)
    run_job(job.pk), run_job(job.pk)
    assert (state(job), job.attempt, job.result) == ("done", 1, {"attempt": 1})


def test_jobs_of_a_kind_take_turns(make):
    first, second = make(count_attempts), make(count_attempts)
    Job.objects.filter(pk=first.pk).update(state="running")
    run_job(second.pk)
    assert state(second) == "queued"


@pytest.mark.parametrize(("attempt", "expected"), [(1, "queued"), (services.MAX_ATTEMPTS, "failed")])
def test_a_dead_workers_job_is_queued_again_a_few_times(make, attempt, expected):
    job = make(count_attempts)
    Job.objects.update(state="running", attempt=attempt, heartbeat=LONG_AGO)
    services.sweep()
    assert state(job) == expected
    assert AuditEntry.objects.filter(action="job.finished").count() == (expected == "failed")


def test_a_worker_that_lost_its_claim_publishes_nothing(make):
    def overtaken(run):
        Job.objects.update(attempt=2)
        count_attempts(run)

    run_job((job := make(overtaken)).pk)
    assert (state(job), job.result) == ("running", None)


def test_a_lost_message_is_sent_again_through_the_broker(make):
    job = make(count_attempts)
    Job.objects.update(heartbeat=LONG_AGO)
    with app.connection() as broker, broker.SimpleQueue(app.amqp.queues["test"]) as queue:
        queue.clear()
        services.sweep()
        assert queue.get(timeout=10).payload[0] == [job.pk]


def test_a_crash_fails_the_job_without_quoting_it(make, solo):
    run_job((job := make(lambda run: {}["secret text"])).pk)
    shown = solo.get(f"/jobs/{job.pk}/")
    assert (shown["state"], shown["error"]["code"], "secret" in str(shown)) == (
        "failed",
        "server_error",
        False,
    )


def test_the_page_says_when_no_worker_is_running(make, solo):
    job = make(count_attempts)
    Job.objects.update(created=LONG_AGO)
    assert "quandian worker" in solo.client.get(f"/jobs/{job.pk}/").text
    Worker.objects.create(name="w", queue="test", seen=timezone.now())
    assert "quandian worker" not in solo.client.get(f"/jobs/{job.pk}/").text
