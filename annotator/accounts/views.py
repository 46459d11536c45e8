from typing import Any

from django import forms
from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import BaseUserCreationForm
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse_lazy
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn, User
from annotator.accounts.services import add_user, new_token, password_path, setup_key
from annotator.projects.access import memberships
from annotator.web.forms import Form


class SetupForm(BaseUserCreationForm):  # type: ignore[type-arg]  # generic only in the stubs
    class Meta:
        model = User
        fields = ("username",)


class UserForm(Form):
    username = forms.CharField(label=_("User name"), max_length=150)
    admin = forms.BooleanField(label=_("Site admin"), required=False)


class TokenForm(Form):
    name = forms.CharField(label=_("What it is for"), max_length=100, required=False)
    project_id = forms.TypedChoiceField(label=_("Project"), coerce=int, empty_value=None, required=False)
    read_only = forms.BooleanField(label=_("Read only"), required=False)


class LoginView(auth_views.LoginView):
    template_name = "accounts/login.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {"needs_setup": setup_key() is not None}


class SetPasswordView(auth_views.PasswordResetConfirmView):
    template_name = "accounts/set_password.html"
    post_reset_login = True
    success_url = reverse_lazy("home")


def require_site_admin(user: User) -> None:
    if not user.is_superuser:
        raise PermissionDenied(_("Only a site admin can do this."))


@login_not_required
def setup(request: HttpRequest, key: str) -> HttpResponse:
    form = SetupForm(request.POST or None, instance=User(is_superuser=True))
    with transaction.atomic():
        if not constant_time_compare(key, setup_key() or ""):
            return render(request, "accounts/set_password.html", {"validlink": False}, status=404)
        if form.is_valid():
            login(request, form.save())
            return redirect("home")
    return render(request, "accounts/setup.html", {"form": form})


def _users_page(request: SignedIn, form: Form, invited: User | None = None) -> HttpResponse:
    link = invited and request.build_absolute_uri(password_path(invited))
    context = {"users": User.objects.order_by("username"), "form": form, "invited": invited, "link": link}
    return render(request, "accounts/users.html", context)


def users(request: SignedIn) -> HttpResponse:
    require_site_admin(request.user)
    form = UserForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            return _users_page(request, UserForm(), add_user(**form.cleaned_data))
    return _users_page(request, form)


@require_POST
def password_link(request: SignedIn, user_id: int) -> HttpResponse:
    require_site_admin(request.user)
    return _users_page(request, UserForm(), get_object_or_404(User, pk=user_id))


def account(request: SignedIn) -> HttpResponse:
    projects = {member.project_id: member.project.name for member in memberships(request.user)}
    form = TokenForm.of(request)
    form.set_choices("project_id", [("", _("All of my projects")), *projects.items()])
    secret = new_token(user=request.user, **form.cleaned_data) if form.is_valid() else None
    tokens = [(token, projects.get(token.project_id or 0)) for token in request.user.tokens.order_by("id")]
    return render(request, "accounts/account.html", {"secret": secret, "tokens": tokens, "form": form})


@require_POST
def revoke_token(request: SignedIn, token_id: int) -> HttpResponse:
    get_object_or_404(request.user.tokens, pk=token_id).delete()
    return redirect("account")
