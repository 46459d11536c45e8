"""Accounts and tokens, as the API gives them."""

from typing import NotRequired, TypedDict


class UserJson(TypedDict):
    id: int
    username: str
    admin: bool
    active: bool
    password_link: NotRequired[str]


class PasswordLink(TypedDict):
    password_link: str


class TokenJson(TypedDict):
    id: int
    name: str
    project: int | None
    read_only: bool
    token: NotRequired[str]  # only as it is made
