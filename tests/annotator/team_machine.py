"""A team that does, through the API and in any order, everything that it can. The invariants are the product's promises.

Give every new action a rule here. A refusal is a fine answer to any of them; a 500 raises in the test client.
"""

import json
import random
from collections import defaultdict
from types import SimpleNamespace

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.db.models import Q
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from annotator.corpus.models import Document
from annotator.corpus.records import records
from annotator.corpus.selectors import published
from annotator.exchange.cleanup import clear_abandoned_imports
from annotator.jobs.models import Job
from annotator.learning.versions.deletion import next_number
from annotator.projects.access import member_for
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from annotator.workflow.models import Batch, Correction, Task
from annotator.workflow.tasks.eligibility import eligible
from extraction.models.inference.decision import Decision
from extraction.models.inference.prediction import Prediction
from extraction.spans import Span
from tests.cast import run_queued_jobs

_RANDOM = random.Random(0)
# Each story comes in three tellings, and a leak of any is a leak of the story.
STORIES = ["".join(chr(0x4E00 + _RANDOM.randrange(3000)) for _ in range(20)) for _ in range(40)]
TELLINGS = ("青禾位于合肥{}", "青禾位于合肥{}据悉。", "青禾位于合肥{}，完")
NAMES = ("a", "b", "outsider", "lead", "admin")
move = rule(rng=st.randoms(use_true_random=True))


def telling(story, way=0):
    return {"text": TELLINGS[way].format(STORIES[story]), "meta": {"story": story}}


def story_of(text):
    return STORIES.index(text[6:26])


def places(entities):
    return {(entity["start"], entity["end"], entity["label"]) for entity in entities}


class Reader:
    """Stands in for every model. It is unsure of the first two characters, and notes what it is given."""

    def __init__(self):
        self.card, self.read = SimpleNamespace(decision=Decision()), set()

    def ask_about(self, labels):
        pass

    def predict(self, examples):
        protected = Document.objects.filter(split__in=["gold", "dev"], origin__published=True)
        assert {story_of(each.text) for each in examples}.isdisjoint(
            story_of(each.text) for each in protected
        )
        self.read.update(each.text for each in examples)
        return [Prediction([Span(0, 2, "ORG", 0.5)], [Span(0, 2, "ORG", 0.5)]) for _example in examples]


class Team(RuleBasedStateMachine):
    def __init__(self, team, reader, reached):
        super().__init__()
        random.seed(0)
        self.team, self.reader, self.reached = team, reader, reached
        self.start = transaction.savepoint_create()
        reader.read.clear()
        self.project.restamp()  # ids come again after a rollback, and caches go by them
        self.shown = defaultdict(set)  # by person: documents whose answer or suggestions they have seen

        self.done, self.imports, self.fixes = [], {}, {}
        self.send("lead", "post", "batches/", {"size": 6})

    def teardown(self):
        transaction.savepoint_rollback(self.start)

    @property
    def project(self):
        return Project.objects.get(pk=self.team.project.pk)

    def send(self, name, method, path, data=None, format="json"):
        """Gives the answer, or None for a refusal."""
        url = f"/api/v1{path}" if path.startswith("/") else f"/api/v1/projects/{self.team.project.pk}/{path}"
        response = getattr(getattr(self.team, name).api, method)(url, data, format=format)
        assert response.status_code < 500
        if response.status_code >= 400:
            assert response.json()["message"]
            return None
        if response.streaming:
            return [json.loads(line) for line in response.getvalue().splitlines()]
        return response.json() if response.content else {}

    def job(self, name, path, data=None, format="json"):
        if job := self.send(name, "post", path, data, format):
            run_queued_jobs()
            ended = Job.objects.get(pk=job["id"])
            assert (ended.error or {}).get("code") != "server_error"
            return ended.result
        return None

    def pick(self, rng, rows):
        rows = list(rows)
        return rng.choice(rows) if rows else None

    def open_batch(self, rng, **only):
        batch = self.pick(rng, Batch.objects.filter(state__in=Batch.OPEN, **only).order_by("id"))
        return f"batches/{batch.pk if batch else 0}/"

    def dataset(self):
        documents = published(self.project)
        return {row["id"]: row for _pk, _parent, row in records(self.project, documents)}

    def accepted_marks(self):
        return {
            key: places(row["entities"]) for key, row in self.dataset().items() if row["status"] == "accepted"
        }

    # What people do in the editor.

    def handed(self, name, task):
        """Promise 2: nobody checks, or gives a blind opinion on, work that they wrote or were shown."""
        if task:
            row, document = Task.objects.get(pk=task["id"]), task["document"]["id"]
            if row.blind:
                assert document not in self.shown[name]
                assert task["entities"] == []
            if row.purpose == "check":
                made_from = Task.objects.filter(
                    annotation=row.based_on_id, based_on__purpose__in=Task.OPINIONS
                )
                authors = [row.based_on.author, *(each.based_on.author for each in made_from)]
                assert getattr(self.team, name).user not in authors
            if row.purpose in ("span_check", "fill_check"):
                assert row.follows.holder.username != name
            if not row.blind:
                self.shown[name].add(document)

            self.reached[row.purpose] += 1
        return task

    def next(self, name):
        return self.handed(name, self.send(name, "post", "next/"))

    def answer(self, rng, care):
        """One label for each span, so two on one span can only be the product's doing."""
        names = [label.name for label in label_set(self.project).entities]
        spans = [
            (0, 2, names[0]),
            (4, 6, names[1]),
            *((int(new[1:]) + 4, int(new[1:]) + 5, new) for new in names[2:]),
        ]
        if rng.random() > care:
            spans = rng.choice([[], spans[1:], [(0, 2, names[1]), *spans[1:]], [(0, 3, names[0])]])
        answer = {"entities": [{"start": start, "end": end, "label": label} for start, end, label in spans]}
        if (
            kinds := label_set(self.project).categories
        ) and rng.random() < 0.9:  # or a program that knows none
            answer["categories"] = [(kinds[0] if rng.random() < care else rng.choice(kinds)).name]
        return answer

    def submit(self, name, task, body):
        known = task["purpose"] == "backfill" and self.accepted_marks()
        kind = random.choice(["", "", "check", "verify"])
        reply = self.send(name, "post", f"/tasks/{task['id']}/submit/?kind={kind}", body)
        assert not known or self.accepted_marks() == known  # a backfill waits for its gate
        return reply and self.handed(name, reply["next"])

    def work(self, rng, name, count, care):
        task = self.next(name)
        while task and (count := count - 1) >= 0:
            self.done.append((name, task))
            task = self.submit(name, task, self.answer(rng, care))
        return count

    @move
    def someone_works(self, rng):
        self.work(rng, rng.choice(NAMES), rng.randint(1, 6), rng.choice([0.3, 0.9, 1]))

    @move
    def everyone_works(self, rng):
        for name in ("a", "b", "outsider"):
            self.work(rng, name, rng.randint(2, 8), rng.choice([0.3, 1, 1]))
        self.work(rng, "lead", 6, 1)

    @move
    def everyone_works_until_nothing_is_left(self, rng):
        """Promise 7: every open batch can be finished, or says who is needed."""
        care = rng.choice([0.7, 1])
        while [name for name in NAMES if self.work(rng, name, 200, care) < 200]:
            pass
        for batch in Batch.objects.filter(state__in=Batch.OPEN):
            assert self.send("admin", "get", f"batches/{batch.pk}/")["needs"]

    @move
    def revise(self, rng):
        for name, task in self.done[-rng.randint(1, 20) :][:3]:
            self.submit(name, task, self.answer(rng, 0.5))

    @move
    def skip_or_ask(self, rng):
        name, (action, body) = rng.choice(NAMES[:4]), rng.choice([("skip", {}), ("question", {"text": "？"})])
        if (task := self.next(name)) and (
            reply := self.send(name, "post", f"/tasks/{task['id']}/{action}/", body)
        ):
            self.handed(name, reply["next"])

    @move
    def settle_questions(self, rng):
        for task in Task.objects.filter(state="parked").order_by("id"):
            action = rng.choice(["answer", "answer", "label", "exclude"])
            self.send("lead", "post", f"questions/{task.pk}/", {"action": action, "answer": "！"})
        if rng.random() < 0.5 and (document := self.pick(rng, Document.objects.filter(status="excluded"))):
            self.send("lead", "post", f"documents/{document.pk}/restore/")

    @move
    def appeal(self, rng):
        for correction in Correction.objects.filter(appeal="").exclude(author=None).order_by("id")[:3]:
            path = f"corrections/{correction.pk}/"
            self.send(correction.author.username, "post", f"{path}appeal/", {"reason": "因为"})
            self.send("admin", "post", f"{path}rule/", {"upheld": rng.random() < 0.8})

    # What leads do.

    @move
    def make_a_batch(self, rng):
        body = {"kind": rng.choice(["regular", "regular", "pilot", "gold"]), "size": rng.randint(1, 7)}
        self.send(
            "admin", "post", "batches/", body | {"people": rng.sample(NAMES[:4], rng.choice([0, 0, 1, 2, 3]))}
        )
        self.someone_works(rng)

    @move
    def cancel_and_start_again(self, rng):
        self.send("admin", "post", self.open_batch(rng) + "cancel/")
        self.make_a_batch(rng)

    @move
    def override_or_confine(self, rng):
        batch = self.open_batch(rng, state="returned")
        self.revise(rng)
        if rng.random() < 0.5:
            self.send(
                "lead", "post", batch + "confine/", {"authors": rng.sample(NAMES[:2], rng.randint(0, 1))}
            )
        else:
            self.reached["override"] += bool(
                self.send("lead", "post", batch + "override/", {"reason": "因为"})
            )

    @move
    def reassign(self, rng):
        body = rng.choice([{}, {"tasks": "first_opinions"}, {"away_from": rng.choice(NAMES)}])
        self.send(
            "admin", "post", self.open_batch(rng) + "reassign/", body | {"to": rng.choice(["", *NAMES])}
        )

    @move
    def join_leave_or_change_role(self, rng):
        name = rng.choice(NAMES[:4])
        if rng.random() < 0.3 and (member := self.project.members.filter(user__username=name).first()):
            self.send("admin", "delete", f"members/{member.pk}/")
            assert self.next(name) is None
        else:
            role = "lead" if name == "lead" else rng.choice(["annotator", "checker", "lead"])
            self.send("admin", "post", "members/", {"username": name, "role": role})

    @move
    def change_the_labels(self, rng):
        labels = label_set(self.project).entities
        if len(labels) > 2 and rng.random() < 0.4:
            self.send(
                "admin", "delete", f"labels/{labels[-1].pk}/", {"merge_into": rng.choice(labels[:-1]).pk}
            )
        elif rng.random() < 0.5:
            attribute = {"name": "否定", "choices": ["是", "否"], "default": "否"}
            self.send("admin", "patch", f"labels/{rng.choice(labels).pk}/", {"attributes": [attribute]})
        else:
            self.add_a_label()

    def add_a_label(self):
        """Its number gives it a character of its own, while the text has one."""
        self.send("admin", "post", "labels/", {"name": f"L{min(self.project.labels.count(), 20)}"})

    @move
    def add_a_category_or_a_code(self, rng):
        name = f"K{len(label_set(self.project).categories)}"
        body = {"name": name, "kind": "category", "group": "类型", "required": rng.random() < 0.5}
        self.send("admin", "post", "labels/", body)
        self.send("admin", "post", "attributes/", {"name": "ICD", "kind": "code", "labels": ["ORG"]})
        self.send("admin", "put", "schema/", self.send("admin", "get", "schema/"))
        if rng.random() < 0.4:
            self.job("admin", "backfill/", {"every": True})
        self.everyone_works(rng)

    @move
    def open_a_document(self, rng):
        """A lead labels, corrects or only sees it. A correction that is undone leaves no trace in the export."""
        name, path = (
            rng.choice(["lead", "admin"]),
            f"documents/{rng.choice(Document.objects.order_by('id')).pk}/",
        )
        if not (task := self.handed(name, self.send(name, "post", f"{path}open/"))) or rng.random() < 0.3:
            return
        before = self.accepted_marks()
        self.submit(name, task, self.answer(rng, 0.5))
        if task["purpose"] == "correct" and self.accepted_marks() != before and rng.random() < 0.5:
            assert self.send("admin", "post", f"{path}undo-correction/") is not None
            assert self.accepted_marks() == before

    def selection(self, rng):
        ids = list(Document.objects.order_by("id").values_list("pk", flat=True))
        return {"ids": rng.sample(ids, rng.randint(1, 12))}

    @move
    def label_these_next(self, rng):
        self.reached["label_next"] += bool(
            self.send("lead", "post", "documents/label-next/", self.selection(rng))
        )
        self.someone_works(rng)

    @move
    def send_for_review(self, rng):
        """They stay accepted, as they were, until a reviewer changes them."""
        before = self.accepted_marks()
        self.send("lead", "post", "documents/review/", self.selection(rng))
        assert self.accepted_marks() == before
        self.work(rng, rng.choice(NAMES[3:]), 4, 0.7)

    @move
    def archive_and_reopen(self, rng):
        """While it is archived, nothing that anyone tries changes the dataset."""
        before = self.dataset()
        assert self.send("admin", "patch", "", {"archived": True})["archived"]
        for attempt in (self.someone_works, self.revise, self.make_a_batch, self.fix_in_bulk, self.bring_in):
            attempt(rng)
        assert self.dataset() == before
        assert not self.send("admin", "patch", "", {"archived": False})["archived"]

    @move
    def delete_a_version(self, rng):
        """Machine work goes on naming it, and its number is never given again."""
        if rng.random() < 0.7:
            self.add_a_version()
        versions, before = self.project.model_versions, self.dataset()
        if version := self.pick(rng, versions.order_by("id")):
            deleted = self.send("admin", "delete", f"models/{version.number}/") is not None
            assert deleted != version.serving
            assert next_number(self.project) > version.number
            assert self.dataset() == before
            self.reached["version_deleted"] += deleted

    def add_a_version(self):
        """It takes over from the one that serves. `Reader` makes its predictions."""
        project = self.project
        project.model_versions.update(serving=False)
        card = {"scores": {"strict": {"matched": 0, "found": 0, "expected": 0}}}
        ids = {"ORG": project.labels.earliest("id").pk}
        project.model_versions.create(
            number=next_number(project), folder="models/none", card=card, label_ids=ids, serving=True
        )

    @move
    def label_the_rest(self, rng):
        """By a model, or by imported suggestions. The plan is fixed, as a real one needs a larger pool."""
        rows = [
            telling(rng.randrange(len(STORIES)), rng.randrange(3)) | self.answer(rng, 1) for _row in range(9)
        ]
        file = SimpleUploadedFile("more.jsonl", "\n".join(map(json.dumps, rows)).encode())
        if result := self.job("admin", "imports/", {"file": file}, "multipart"):
            self.imports[result["import"]] = {row["text"] for row in rows}
        if by_model := rng.random() < 0.4:
            self.add_a_version()
        self.job("lead", "auto-label/", {"source": "model" if by_model else "import", "max_error": 0.5})
        self.work(rng, "lead", 6, rng.choice([0.5, 1, 1]))
        if batch := self.pick(rng, Batch.objects.filter(kind="machine", state="accepted")):
            self.reached["machine"] += 1
            if rng.random() < 0.3:
                filling = Batch.objects.filter(kind="backfill", state__in=Batch.OPEN).exists()
                assert self.send("admin", "post", f"batches/{batch.pk}/withdraw/") or filling
                self.send("admin", "post", "auto-label/hardest/", {"size": 3})

    @move
    def add_a_label_and_backfill(self, rng):
        self.add_a_label()
        self.job("admin", "backfill/", {"every": True})
        self.everyone_works(rng)

    @move
    def bring_in(self, rng):
        use, split = rng.choice(["suggestions", "annotations"]), rng.choice(["pool", "pool", "dev", "gold"])
        rows = [
            telling(rng.randrange(len(STORIES)), rng.randrange(3)) | self.answer(rng, 0.8)
            for _row in range(3)
        ]
        file = SimpleUploadedFile("more.jsonl", "\n".join(map(json.dumps, rows)).encode())
        before = self.dataset()
        if result := self.job("admin", "imports/", {"file": file, "as": use, "split": split}, "multipart"):
            self.imports[result["import"]] = {row["text"] for row in rows}
            if rng.random() < 0.3 and self.undo_import(result["import"]) and split != "gold":
                assert {k: r["entities"] for k, r in self.dataset().items()} == {
                    k: r["entities"] for k, r in before.items()
                }
            elif rng.random() < 0.4:
                self.send("admin", "post", f"imports/{result['import']}/spot-check/")

    def undo_import(self, pk):
        """Promise 8: an undo restores exactly, or changes nothing and says why."""
        before = self.dataset()
        if self.send("admin", "delete", f"imports/{pk}/") is None:
            assert self.dataset() == before
            return False
        clear_abandoned_imports()
        self.imports.pop(pk)
        left = {row["text"] for row in self.dataset().values()}
        assert all(texts <= left for texts in self.imports.values())
        self.reader.read &= left
        return True

    @move
    def undo_an_import(self, rng):
        if self.imports:
            self.undo_import(rng.choice(sorted(self.imports)))

    @move
    def fix_in_bulk(self, rng):
        wording, start = rng.choice([("青禾", 0), ("合肥", 4)])
        documents = Document.objects.filter(status="accepted").order_by("id")[: rng.randint(1, 6)]
        label = rng.choice(["", *(label.name for label in label_set(self.project).entities)])
        body = {
            "wording": wording,
            "label": label,
            "places": [{"document": each.pk, "start": start} for each in documents],
        }
        before = self.accepted_marks()
        if fix := self.send("admin", "post", "quality/fixes/", body):
            now = self.accepted_marks()
            self.fixes[fix["id"]] = {key: (before[key] - now[key], now[key] - before[key]) for key in now}

    @move
    def undo_a_fix(self, rng):
        self.fix_in_bulk(rng)
        if self.fixes:
            pk, before = rng.choice(sorted(self.fixes)), self.accepted_marks()
            if self.send("admin", "post", f"quality/fixes/{pk}/undo/") is None:
                assert self.accepted_marks() == before
                return
            changes, now = self.fixes.pop(pk), self.accepted_marks()
            for key in now.keys() & changes.keys():
                (removed, added), names = (
                    changes[key],
                    {label.name for label in label_set(self.project).entities},
                )
                if {
                    label for _start, _end, label in removed | added
                } <= names:  # or they have been merged since
                    assert now[key] == (before[key] - added) | removed

    @move
    def look_at_the_work(self, rng):
        """Promise 3: nobody can read an answer to a document on which they could still give a blind opinion."""
        name, keys = (
            rng.choice(["lead", "admin"]),
            dict(Document.objects.filter(came_as_gold=False).values_list("key", "pk")),
        )
        path = rng.choice(
            ["documents/", "export/?scope=all", self.open_batch(rng) + "work/", "agreement/documents/"]
        )
        found = self.send(name, "get", path) or []
        seen = set()
        for row in found["results"] if isinstance(found, dict) else found:
            if "document" in row:
                seen.add(row["document"]["id"])
            elif row["status"] != "accepted" and (row["entities"] or row.get("annotations")):
                seen.add(keys[row["id"]])
        if seen:
            member = member_for(getattr(self.team, name).user, self.project.pk, "lead")
            assert not eligible(member).filter(blind=True, document__in=seen).exists()
            assert not Task.objects.filter(
                blind=True, state="open", holder=member.user, document__in=seen
            ).exists()
            self.shown[name] |= seen

    @move
    def ask_the_model(self, rng):
        self.job("admin", *rng.choice([("feedback/", {}), ("span-questions/", {"size": 4})]))
        self.everyone_works(rng)

    @move
    def renew_dev_or_let_through(self, rng):
        self.send("admin", "post", "renew-dev/")
        self.send("admin", "post", "gold/let-through/", {"allowed": rng.random() < 0.5})

    @invariant()
    def accepted_work_passed_a_gate_or_says_that_it_did_not(self):
        """Promise 1."""
        for document in Document.objects.filter(status="accepted").select_related("final"):
            assert document.review in ("batch", "override", "imported", "machine", "none")
            final, gates = document.final, Batch.objects.filter(state="accepted", tasks__document=document)
            if document.review == "none":  # the checked sample of a machine batch that did not pass
                assert document.tasks.filter(batch__kind="machine", purpose="check", state="done").exists()
            assert document.review == "machine" or final.purpose != "machine"
            if document.review == "machine":
                assert gates.filter(kind="machine", verdicts__failed=[]).exists()
                assert document.split != "dev"
            if document.review == "batch":
                passed = Batch.objects.filter(tasks__document=document, overrider=None, verdicts__failed=[])
                # A machine batch's sample stays when the batch is withdrawn.
                assert (
                    passed.filter(Q(state="accepted") | Q(kind="machine"))
                    .exclude(kind__in=Batch.PARTIAL)
                    .exists()
                )
            if final.purpose in ("label", "rework"):
                assert gates.filter(tasks__annotation=final).exists()
                # Nor has the author's word replaced the checker's.
                own = document.tasks.filter(annotation=final).order_by("id").last()
                assert not document.tasks.filter(batch=own.batch_id, purpose="check", state="done").exists()
            if final.purpose in ("backfill", "fill_check"):
                assert gates.filter(kind="backfill").exists()
            assert len(final.answer(label_set(self.project)).categories) <= 1
        self.reached["accepted"] += Batch.objects.filter(state="accepted").exists()

    @invariant()
    def nothing_that_a_model_has_read_is_dev(self):
        """Promise 4. `Reader` holds its other half."""
        dev = Document.objects.filter(split="dev", origin__published=True)
        assert self.reader.read.isdisjoint(dev.values_list("text", flat=True))

    @invariant()
    def no_disagreement_is_exported_unsettled(self):
        """Promise 5."""
        labels = label_set(self.project)
        assert all(
            len({mark[:2] for mark in marks}) == len(marks) for marks in self.accepted_marks().values()
        )
        seconds = Task.objects.filter(second=True, state="done", document__status="accepted")
        for task in seconds.select_related("annotation", "document__final"):
            second, final = task.annotation, task.document.final
            ruled = task.document.annotations.filter(purpose="adjudicate", pk__gt=second.pk).exists()
            if final.purpose in ("label", "rework") and not ruled:
                unknown = labels.unknown(second.covered) | labels.unknown(final.covered)
                one, other = (
                    {s for s in each.answer(labels).entities if s.label not in unknown}
                    for each in (second, final)
                )
                assert one == other or self.project.labels.exclude(merged_into=None).exists()

    @invariant()
    def the_ledger_counts_each_accepted_document_once(self):
        """Promise 6."""
        first_opinions = Task.objects.filter(
            purpose="label", second=False, state="done", annotation__author__isnull=False
        )
        by_people = first_opinions.filter(document__status="accepted", annotation__purpose="label")
        paid = sum(row["accepted"]["documents"] for row in self.send("admin", "get", "ledger/")["results"])
        assert paid == by_people.values("document").distinct().count()
