"""Django's own sessions and sign-in, with the two queries that every request makes compiled once."""

from datetime import datetime

from django.contrib.auth.backends import ModelBackend
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from annotator.accounts.models import User
from annotator.web.prepared import first, prepared


@prepared
def _session(*, key: str | None, now: datetime) -> QuerySet[Session]:
    return Session.objects.filter(session_key=key, expire_date__gt=now)


@prepared
def _active_user(*, pk: int) -> QuerySet[User]:
    return User.objects.filter(pk=pk, is_active=True)


class SessionStore(db.SessionStore):
    """Django signs a session with its store's class name, so this one keeps that name."""

    def _get_session_from_db(self) -> Session | None:
        if (session := first(_session(key=self.session_key, now=timezone.now()))) is None:
            self._session_key = None
        return session


class Backend(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return first(_active_user(pk=user_id))
