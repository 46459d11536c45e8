"""What the tests of batches, of the editor and of quality share."""

from tests.cast import RIGHT, records


def make(team, size, kind="regular", pool=None, **details):
    team.lead.upload(records(pool or size))
    return team.admin.post("batches/", {"size": size, "kind": kind} | details, status=201)


def look(team, batch):
    return team.lead.get(f"batches/{batch['id']}/")


def configure(team, **settings):
    team.admin.call("patch", "", {"settings": settings})


def remove(team, name):
    members = {each["username"]: each["id"] for each in team.admin.get("members/")["results"]}
    team.admin.call("delete", f"members/{members[name]}/")


def submit(person, task, entities=RIGHT, **more):
    return person.post(f"/tasks/{task['id']}/submit/", {"entities": entities, "relations": []} | more)


def page(person, path):
    response = person.client.get(f"/projects/{person.project.pk}/{path}", follow=True)
    assert response.status_code == 200
    return response.text


def press(person, path, **fields):
    """Posts a page's form, and gives the page that follows."""
    url = path if path.startswith("/") else f"/projects/{person.project.pk}/{path}"
    response = person.client.post(url, fields, format="multipart", follow=True)
    assert response.status_code == 200, response.text
    return response.text


def start_batch(team, size, **settings):
    team.lead.call("patch", "", {"settings": settings})
    team.lead.upload(records(size, entities=RIGHT))
    return team.lead.post("batches/", {"size": size})


NEGATED = {"name": "否定", "choices": ["否", "是"], "default": "否", "key": "x"}


def change_label(person, name, changes, **options):
    label = next(each for each in person.get("labels/")["results"] if each["name"] == name)
    return person.call("patch", f"labels/{label['id']}/", changes, **options)
