from django.contrib.auth.models import AbstractUser
from django.db import models
from django.http import HttpRequest


class User(AbstractUser):
    """A superuser is a site admin. Accounts are deactivated, never deleted, so their work stays."""

    identity = models.CharField(max_length=64, null=True, blank=True, unique=True)  # at the OpenID provider
    # Part of a password link, so raising it withdraws them all.
    links = models.PositiveIntegerField(default=0)


class LoginAttempt(models.Model):
    """One that failed, or is still being checked."""

    name = models.CharField(max_length=64)  # a digest, as people type passwords into the wrong box
    address = models.CharField(max_length=64)
    created = models.DateTimeField(auto_now_add=True)


class SignedIn(HttpRequest):
    """The type of a request that has passed LoginRequiredMiddleware."""

    user: User


class Token(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)  # the token itself is shown once and not kept
    # Its only project. No foreign key, as that app comes later.
    project_id = models.BigIntegerField(null=True)
    read_only = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)
