"""The role on a checkout and the lists of checkouts are worked out apart, and must agree."""

from itertools import product

import pytest
from django.contrib.auth.models import AnonymousUser, Group, User
from django.test import RequestFactory

from projects.models import ApiToken, Checkout, Grant, Project, Role
from projects.people import access

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]


@pytest.fixture
def checkouts():
    projects = [Project.objects.create(name=name) for name in ("a", "b", "c")]
    return [Checkout.objects.create(project=project, key=f"{project}-1") for project in projects]


def request_by(user, token=None):
    request = RequestFactory().get("/")
    request.user, request.api_token = user, token
    return request


def roles(request, checkouts, for_gate=False):
    access.note_roles(request, checkouts, for_gate=for_gate)
    listed = {role: set(access.visible_checkouts(request, role, for_gate=for_gate)) for role in Role}
    highest = [max((role for role in Role if each in listed[role]), default=0) for each in checkouts]
    assert [checkout.role for checkout in checkouts] == highest
    return highest


def test_the_highest_grant_counts_whoever_holds_it(checkouts):
    first, second, _ = (checkout.project for checkout in checkouts)
    user, team = User.objects.create_user("ann"), Group.objects.create(name="team")
    Grant.objects.create(user=user, project=first, role=Role.EDITOR)
    Grant.objects.create(group=team, project=first, role=Role.VIEWER)
    Grant.objects.create(group=team, project=second, role=Role.REVIEWER)
    assert roles(request_by(user), checkouts) == [Role.EDITOR, 0, 0]
    user.groups.add(team)
    assert roles(request_by(user), checkouts) == [Role.EDITOR, Role.REVIEWER, 0]
    Grant.objects.create(group=team, role=Role.VIEWER)
    assert roles(request_by(user), checkouts) == [Role.EDITOR, Role.REVIEWER, Role.VIEWER]
    user.is_active = False
    assert roles(request_by(user), checkouts) == [0, 0, 0]


@pytest.mark.parametrize("is_admin", [False, True])
def test_a_token_only_lowers_a_role(checkouts, is_admin):
    user = User.objects.create_user("ann", is_superuser=is_admin)
    for checkout in checkouts:
        Grant.objects.create(user=user, project=checkout.project, role=Role.REVIEWER)
    ceilings = {"gate": 0, "sync": 0, "read": Role.VIEWER, "write": Role.EDITOR, "full": Role.REVIEWER}
    for scope, for_gate in product(ApiToken.Scope, (False, True)):
        role = Role.EDITOR if for_gate and scope == "gate" else ceilings[scope]
        token = ApiToken(user=user, scope=scope)
        assert roles(request_by(user, token), checkouts, for_gate) == [role] * 3
        token.project = checkouts[1].project
        assert roles(request_by(user, token), checkouts, for_gate) == [0, role, 0]


def test_roles_follow_a_request_that_changes_its_user(checkouts):
    user = User.objects.create_user("ann")
    Grant.objects.create(user=user, role=Role.EDITOR)
    request = request_by(user)
    assert roles(request, checkouts) == [Role.EDITOR] * 3
    for request.user in (User.objects.create_user("bob"), AnonymousUser()):
        assert roles(request, checkouts) == [0, 0, 0]
