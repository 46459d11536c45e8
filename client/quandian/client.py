"""A server, and its projects."""

from collections.abc import Sequence
from typing import Any

from quandian.connection import Connection, Json
from quandian.project import Project


class Client(Connection):
    """`call`, `rows` and `wait` reach any route that has no method of its own."""

    def projects(self) -> list[Json]:
        """List your projects."""
        return list(self.rows("projects/"))

    def project(self, id: int) -> Project:
        """Give a project by its id."""
        return Project(self, id)

    def create_project(
        self, name: str, *, labels: Sequence[str] = (), mode: str = "solo", **settings: Any
    ) -> Project:
        """Make a project. It takes a site admin's token."""
        body = {"name": name, "labels": list(labels), "mode": mode, "settings": settings}
        return self.project(self.call("POST", "projects/", body)["id"])
