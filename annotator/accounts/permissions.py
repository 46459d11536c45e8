"""What only a site admin may do."""

from django.core.exceptions import PermissionDenied
from django.utils.translation import gettext_lazy as _

from annotator.accounts.models import User


def require_site_admin(user: User) -> None:
    """Refuse anyone but a site admin."""
    if not user.is_superuser:
        raise PermissionDenied(_("Only a site admin can do this."))
