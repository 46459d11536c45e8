"""Signing in through an OpenID Connect provider. It never makes an account.

A person connects their identity to an account that they can already open: signed in, or by its one-time link.
A name that the provider reports is trusted only if the site says so, as some providers let people choose theirs.
"""

import secrets
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.accounts.services import link_tokens, token_digest
from extraction.errors import Refused


@lru_cache(maxsize=1)
def _client(issuer: str) -> Any:
    from authlib.integrations.django_client import OAuth

    return OAuth().register(
        "provider",
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_id=settings.OIDC_CLIENT_ID,
        client_secret=settings.OIDC_CLIENT_SECRET,
        client_kwargs={
            "scope": "openid profile email",
            "code_challenge_method": "S256",
            "default_timeout": 15,
        },
    )


def _provider() -> Any:
    if not settings.OIDC_ISSUER:
        raise Http404
    return _client(settings.OIDC_ISSUER)


def _failed(error: Exception) -> Refused:
    message = _("Single sign-on failed (%(cause)s). Try again, or sign in with a password.")
    return Refused("sign_on_failed", message, cause=type(error).__name__)


def connect_path(request: HttpRequest, user: User) -> str | None:
    """Make a link that connects an identity to this account. It works in this session, until they next sign in."""
    if not settings.OIDC_ISSUER:
        return None
    nonce = secrets.token_urlsafe(16)
    request.session["oidc_offer"] = [nonce, user.pk, link_tokens.make_token(user)]
    return f"{reverse('sign-on')}?connect={nonce}"


def begin(request: HttpRequest) -> HttpResponse:
    """Start a single sign-on at the provider."""
    provider = _provider()
    nonce, *offer = request.session.get("oidc_offer") or [""]
    connecting = nonce and constant_time_compare(nonce, request.GET.get("connect", ""))
    request.session["oidc_connect"] = offer if connecting else None
    try:
        reply: HttpResponse = provider.authorize_redirect(
            request, request.build_absolute_uri(reverse("signed-on"))
        )
    except (OSError, ValueError, RuntimeError) as error:  # it cannot be reached, or is no provider
        raise _failed(error) from error
    return reply


def _claims(request: HttpRequest) -> dict[str, Any]:
    provider = _provider()
    try:
        token = provider.authorize_access_token(request)
        claims, name = dict(token["userinfo"]), settings.OIDC_NAME_CLAIM
        # Some providers keep names out of the ID token.
        lacks = name and (name not in claims or (name == "email" and "email_verified" not in claims))
        if lacks and provider.load_server_metadata().get("userinfo_endpoint"):
            more = dict(provider.userinfo(token=token))
            if more.get("sub") == claims["sub"]:
                claims |= {key: more.get(key) for key in (name, "email_verified")}
        return claims
    except Exception as error:  # Authlib raises its own, its JOSE library's and its HTTP library's
        raise _failed(error) from error


def _account_to_connect(request: HttpRequest, claims: dict[str, Any], identity: str) -> User | None:
    people = User.objects.filter(is_active=True)
    if offer := request.session.pop("oidc_connect", None):
        user = people.filter(pk=offer[0]).first()
        return user if link_tokens.check_token(user, offer[1]) else None
    claim = settings.OIDC_NAME_CLAIM
    if not isinstance(name := claims.get(claim), str) or User.objects.filter(identity=identity).exists():
        return None
    if claim == "email" and claims.get("email_verified") is not True:
        return None
    return people.filter(username=User.normalize_username(name), identity=None).first()


def finish(request: HttpRequest) -> tuple[User, bool]:
    """Find the person whom the provider vouches for, and whether they were connected just now."""
    claims = _claims(request)
    identity = token_digest(f"{claims['iss']} {claims['sub']}")
    if new := _account_to_connect(request, claims, identity):
        if User.objects.filter(identity=identity).exclude(pk=new.pk).exists():
            raise Refused("identity_taken", _("That identity is connected to another account."))
        User.objects.filter(pk=new.pk).update(identity=identity)
    if user := User.objects.filter(identity=identity, is_active=True).first():
        return user, new is not None
    message = _("No account here is connected to that identity. Ask a site admin for a link, and open it.")
    raise Refused("unknown_identity", message)
