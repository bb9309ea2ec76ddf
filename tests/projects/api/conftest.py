import pytest
from django.contrib.auth.models import User
from django.test import Client

from projects.models import Grant, Role
from projects.people import tokens


@pytest.fixture
def bearer(db):
    """Makes a client with the token of a new user, who has `role` in the project `within`, or in all."""

    def make(role=Role.EDITOR, within=None, **limits):
        user = User.objects.create_user(f"user{User.objects.count()}")
        if role:
            Grant.objects.create(user=user, role=role, project=within and within.checkout.project)
        return Client(
            enforce_csrf_checks=True, headers={"Authorization": f"Bearer {tokens.create(user, **limits)}"}
        )

    return make
