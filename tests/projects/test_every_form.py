"""Every form that writes is sent twice, and has one effect. A route that is missing here fails."""

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.contrib.messages import get_messages
from django.test import Client
from django.urls import resolve

from projects import reviews
from projects.models import (
    ApiToken,
    Review,
    SentForm,
)
from projects.web import repeats
from tests.projects.forms import FORMS, WRITE_NOTHING, Form, Hub
from tests.projects.test_every_route import ROUTES
from tests.world import HEADER, words, write

pytestmark = pytest.mark.django_db
# What a look at a project stores, whether or not the request does anything.
INDEX_TABLES = {"checkout", "watch", "appsummary", "searchtext", "scanstatus", "sentform"}


def everything(world):
    rows = {
        model._meta.label: list(model._base_manager.order_by("pk").values_list())
        for model in apps.get_models()
        if model._meta.model_name not in INDEX_TABLES
    }
    files = (path for top in (world.home, world.code) for path in top.rglob("*") if path.is_file())
    return rows | {str(path): path.read_bytes() for path in files}


def test_the_table_has_every_form():
    posts = {name for name, route in ROUTES.items() if "POST" in route.needs and not name.startswith("api:")}
    assert {name.partition(",")[0] for name in FORMS} == posts - WRITE_NOTHING


@pytest.mark.parametrize("name", FORMS)
def test_a_form_that_is_sent_twice_has_one_effect_and_one_answer(world, github, name):
    hub = Hub(world, github)
    form = FORMS[name](hub)
    assert resolve(form.url.partition("?")[0]).url_name == name.partition(",")[0]
    before, cookies = everything(world), {key: cookie.value for key, cookie in hub.client.cookies.items()}
    first = hub.send(form)
    once = everything(world)
    assert first.status_code in (200, 302) and once != before
    assert [each for each in get_messages(first.wsgi_request) if each.level_tag == "error"] == []

    impatient = Client(enforce_csrf_checks=True)  # It never saw the first answer's cookies.
    impatient.cookies.load(cookies)
    for again in (impatient.post(form.url, form.fields), hub.send(form)):
        assert (again.status_code, again.content) == (first.status_code, first.content)
        assert (again.get("Location"), again.cookies) == (first.get("Location"), first.cookies)
    repeats._ANSWERS.clear()  # As on another server, or after a restart.
    late = hub.send(form)
    assert late.status_code == 302 and "sent already" in str(list(get_messages(late.wsgi_request))[-1])
    assert everything(world) == once


def test_the_same_words_from_a_fresh_page_or_after_another_form_count_again(world):
    hub = Hub(world)
    one, two = (hub.form("/tokens/", name="CI", scope="read", days=30) for _ in range(2))
    for form in (one, two, Form(two.url, two.fields | {"name": "Other"}), two):
        hub.send(form)
    assert ApiToken.objects.count() == 4


def test_an_old_answer_is_not_repeated_once_it_may_be_untrue(world):
    hub = Hub(world)
    archive = hub.button(f"{hub.at}archive/")
    hub.send(archive)
    hub.send(hub.button(f"{hub.at}archive/"))
    hub.client.get(hub.at)
    page = words(hub.client.post(archive.url, archive.fields, follow=True))
    assert "sent already" in page and hub.shop.checkout.project.archived_at is None


def test_a_form_that_failed_can_be_sent_again(world):
    hub = Hub(world)
    form = hub.form("/audit/erase/", secret=hub.secret)
    assert "still in" in words(hub.send(form))
    write(hub.shop.index, HEADER)
    assert "Erased from" in words(hub.client.post(form.url, form.fields, follow=True))


def test_only_its_own_browser_gets_an_answer_again_and_none_is_stored(world):
    hub = Hub(world)
    form = hub.form("/tokens/", name="CI", scope="read", days=30)
    token = hub.send(form).context["created"]
    assert token not in str(list(SentForm.objects.values()))
    hub.send(hub.button("/logout/"))
    assert token not in hub.client.post(form.url, form.fields, follow=True).text
    assert ApiToken.objects.count() == 1


def test_an_answer_is_not_repeated_after_someone_else_has_acted(world):
    hub = Hub(world)
    revoke = FORMS["revoke-review"](hub)
    hub.client.post(revoke.url, revoke.fields, follow=True)
    reviews.approve(hub.shop.checkout, Review.objects.get(), User.objects.create_user("second"))
    page = words(hub.client.post(revoke.url, revoke.fields, follow=True))
    assert "sent already" in page and "The gate fails" not in page
    assert Review.objects.get().state == "approved"
