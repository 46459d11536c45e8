"""A client for a Quandian server: `Client(url, token).project(id)`."""

from quandian.client import Client
from quandian.connection import QuandianError
from quandian.project import Project

__all__ = ["Client", "Project", "QuandianError"]
