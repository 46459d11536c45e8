from django.contrib.auth.models import AbstractUser
from django.db import models
from django.http import HttpRequest


class User(AbstractUser):
    """A superuser is a site admin. Accounts are deactivated, never deleted, so their work stays."""


class SignedIn(HttpRequest):
    """The type of a request that has passed LoginRequiredMiddleware."""

    user: User


class Token(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)  # the token itself is shown once and not kept
    project_id = models.BigIntegerField(
        null=True
    )  # its only project; no foreign key, as that app comes later
    read_only = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)
