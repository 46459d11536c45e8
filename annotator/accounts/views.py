from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm, BaseUserCreationForm, PasswordChangeForm
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse, reverse_lazy
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_GET, require_POST

from annotator.accounts import oidc
from annotator.accounts.invitations import links_to_show, redirect_with_links
from annotator.accounts.models import SignedIn, User
from annotator.accounts.permissions import require_site_admin
from annotator.accounts.services import link_tokens, password_path, setup_key
from annotator.operations import account_changes
from annotator.operations.login_limits import throttled
from annotator.projects import audit
from annotator.projects.access import memberships
from annotator.web.forms import Form

PAGE = 50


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


class AccountChange(Form):
    active = forms.NullBooleanField()
    admin = forms.NullBooleanField()


class LoginForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        if self.errors or self.request is None:
            return self.cleaned_data
        with throttled(self.request, self.cleaned_data["username"]):
            return super().clean()

    def get_invalid_login_error(self) -> ValidationError:
        """Tell a deactivated person so, but only once they have given their password."""
        user = User.objects.filter(username=self.cleaned_data["username"], is_active=False).first()
        if user and user.check_password(self.cleaned_data["password"]):
            return ValidationError(
                _("Your account is deactivated. A site admin can reactivate it."), "inactive"
            )
        return super().get_invalid_login_error()


class ChangeForm(PasswordChangeForm):
    request: SignedIn

    def clean_old_password(self) -> str:
        with throttled(self.request, self.request.user.username):
            return super().clean_old_password()


def _status(form: forms.BaseForm) -> int:
    refused = any(error.code == "throttled" for errors in form.errors.as_data().values() for error in errors)
    return 429 if refused else 200


class LoginView(auth_views.LoginView):
    template_name = "accounts/login.html"
    form_class = LoginForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        more = {"needs_setup": setup_key() is not None, "sign_on": bool(settings.OIDC_ISSUER)}
        return super().get_context_data(**kwargs) | more

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        return self.render_to_response(self.get_context_data(form=form), status=_status(form))


class SetPasswordView(auth_views.PasswordResetConfirmView):
    template_name = "accounts/set_password.html"
    post_reset_login = True
    token_generator = link_tokens
    success_url = reverse_lazy("home")
    user: User

    def get_user(self, uidb64: str) -> Any:
        user = super().get_user(uidb64)
        return user if user and user.is_active else None

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        return context | {"connect": context["validlink"] and oidc.connect_path(self.request, self.user)}

    def form_valid(self, form: Any) -> HttpResponse:
        if account_changes.note_password_from_link(self.user):
            messages.warning(
                self.request, _("Your API tokens are revoked. Make new ones on your account page.")
            )
        return super().form_valid(form)


def change_password(request: SignedIn) -> HttpResponse:
    """Let a person change their own password."""
    form = ChangeForm(request.user, request.POST or None, label_suffix="")
    form.request = request
    if not form.is_valid():
        return render(request, "accounts/change_password.html", {"form": form}, status=_status(form))
    update_session_auth_hash(request, form.save())
    audit.record(None, request.user, "account.password_set")
    messages.success(request, _("Your password is changed, and your other sessions have ended."))
    return redirect("account")


@login_not_required
@require_GET
def sign_on(request: HttpRequest) -> HttpResponse:
    """Send a person to the single sign-on provider."""
    return oidc.begin(request)


@login_not_required
@require_GET
def signed_on(request: HttpRequest) -> HttpResponse:
    """Sign in the person whom the provider sent back."""
    user, connected = oidc.finish(request)
    if connected:
        audit.record(None, user, "account.connected")
    login(request, user)
    return redirect("home")


@login_not_required
def setup(request: HttpRequest, key: str) -> HttpResponse:
    """Make the site's first admin."""
    form = SetupForm(request.POST or None, instance=User(is_superuser=True))
    with transaction.atomic():
        if not constant_time_compare(key, setup_key() or ""):
            return render(request, "accounts/set_password.html", {"validlink": False}, status=404)
        if form.is_valid():
            login(request, form.save())
            return redirect("home")
    return render(request, "accounts/setup.html", {"form": form})


def users(request: SignedIn) -> HttpResponse:
    """List the accounts, and make new ones."""
    require_site_admin(request.user)
    form = UserForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            user = account_changes.invite(actor=request.user, **form.cleaned_data)
            return redirect_with_links(request, reverse("users"), [(user, password_path(user))])
    found = User.objects.filter(username__icontains=request.GET.get("q", "").strip())
    page = Paginator(found.order_by("-is_active", "username"), PAGE).get_page(request.GET.get("page"))
    context = {"page": page, "form": form, "invitations": links_to_show(request)}
    return render(request, "accounts/users.html", context)


@require_POST
def password_link(request: SignedIn, user_id: int) -> HttpResponse:
    """Make a new link that sets an account's password."""
    require_site_admin(request.user)
    user = get_object_or_404(User, pk=user_id)
    path = account_changes.reset_path(user, request.user)
    return redirect_with_links(request, reverse("users"), [(user, path)])


@require_POST
def change_user(request: SignedIn, user_id: int) -> HttpResponse:
    """Change an account's role, or deactivate or reactivate it."""
    require_site_admin(request.user)
    if (form := AccountChange.of(request)).is_valid():
        account_changes.change_account(
            get_object_or_404(User, pk=user_id), actor=request.user, **form.cleaned_data
        )
    return redirect("home" if user_id == request.user.pk else "users")


def account(request: SignedIn) -> HttpResponse:
    """Show a person's own account and tokens."""
    projects = {member.project_id: member.project.name for member in memberships(request.user)}
    form = TokenForm.of(request)
    form.set_choices("project_id", [("", _("All of my projects")), *projects.items()])
    if form.is_valid():
        secret = account_changes.issue_token(request.user, actor=request.user, **form.cleaned_data)
        request.session["new_token"] = secret  # shown after a redirect, so that a reload makes no other
        return redirect("account")
    tokens = [(token, projects.get(token.project_id or 0)) for token in request.user.tokens.order_by("id")]
    context = {
        "secret": request.session.pop("new_token", None),
        "tokens": tokens,
        "form": form,
        "connect": oidc.connect_path(request, request.user),
    }
    return render(request, "accounts/account.html", context)


@require_POST
def revoke_token(request: SignedIn, token_id: int) -> HttpResponse:
    """Revoke one of a person's own tokens."""
    account_changes.revoke_token(get_object_or_404(request.user.tokens, pk=token_id))
    return redirect("account")
