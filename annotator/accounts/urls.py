from django.contrib.auth.views import LogoutView
from django.urls import path

from annotator.accounts import api, views

page_routes = [
    path("setup/<str:key>/", views.setup, name="setup"),
    path("login/", views.LoginView.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("password/<uidb64>/<token>/", views.SetPasswordView.as_view(), name="set-password"),
    path("sign-on/", views.sign_on, name="sign-on"),
    path("sign-on/done/", views.signed_on, name="signed-on"),
    path("account/password/", views.change_password, name="change-password"),
    path("account/", views.account, name="account"),
    path("account/tokens/<int:token_id>/revoke/", views.revoke_token, name="revoke-token"),
    path("users/", views.users, name="users"),
    path("users/<int:user_id>/", views.change_user, name="change-user"),
    path("users/<int:user_id>/link/", views.password_link, name="password-link"),
]
api_routes = [
    path("users/", api.users),
    path("users/<int:user_id>/", api.user),
    path("users/<int:user_id>/link/", api.password_link),
    path("tokens/", api.tokens),
    path("tokens/<int:token_id>/", api.token),
]
