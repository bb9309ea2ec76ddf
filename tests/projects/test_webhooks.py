import hmac
import socket
from datetime import timedelta
from email.utils import format_datetime

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from projects import webhooks
from projects.models import Activity, Delivery, Finding, Project, ScanStatus, Webhook
from projects.operations import erasing
from projects.webhooks import delivering
from projects.webhooks.delivering import deliver_due
from tests.receiver import receiving
from tests.world import HEADER, entries, made_up_secret, words

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]
HUB = "https://hub.example"


def set_address(url):
    webhooks.configure(url, HUB + "/", User(username="lead"))


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(delivering, "PACE_SECONDS", 0)
    with receiving() as receiver:
        set_address(receiver.url)
        yield receiver


def sent(receiver):
    deliver_due()
    return [each.fields for each in receiver.taken()]


def leak():
    return f"- the key is {made_up_secret()}\n"


def let_time_pass():
    earlier = timezone.now() - timedelta(minutes=2)
    Delivery.objects.update(created_at=earlier, due_at=earlier)


def test_nothing_is_queued_without_an_address():
    webhooks.announce("drift", "It drifted.")
    assert not Delivery.objects.exists()


def test_a_message_is_signed_masked_and_escaped_for_slack(world, receiver):
    project, secret = world.scanned(), made_up_secret()
    webhooks.announce("drift", f"<!channel> & {secret}", project.checkout.project, "/reviews/?a=1&b=|")
    assert receiver.taken() == []
    deliver_due()
    (message,) = receiver.taken()
    signed = message.headers["X-MemoryHub-Timestamp"].encode() + b"." + message.body
    expected = hmac.new(Webhook.objects.get().secret.encode(), signed, "sha256").hexdigest()
    assert message.headers["X-MemoryHub-Signature"] == f"sha256={expected}"
    assert secret.encode() not in message.body
    fields = message.fields
    assert fields["text"].startswith("&lt;!channel&gt; &amp; ")
    assert fields["text"].endswith(f"\n<{HUB}/reviews/?a=1&amp;b=%7C|Open in MemoryHub>")
    assert (fields["event"], fields["project"]) == ("drift", project.key)
    assert sent(receiver) == []


def test_once_counts_per_event_and_project(receiver):
    first, second = (Project.objects.create(name=name) for name in "ab")
    for _ in range(2):
        for event, project in (("drift", first), ("drift", second), ("review-requested", first)):
            webhooks.announce(event, "Once.", project, once="digest")
        webhooks.announce("test", "Each time.")
        deliver_due()
    assert [each.fields["text"] for each in receiver.taken()] == ["Once."] * 3 + ["Each time."] * 2


def test_a_failure_is_retried_later_and_later_and_then_given_up(receiver):
    receiver.status = 500
    webhooks.announce("test", "Hello.")
    for wait in delivering.RETRY_SECONDS:
        before = timezone.now()
        assert len(sent(receiver)) == 1
        assert Delivery.objects.get().due_at >= before + timedelta(seconds=wait)
        let_time_pass()
    assert (len(sent(receiver)), len(sent(receiver))) == (1, 0)
    assert Delivery.objects.values_list("state", "result").get() == ("failed", "HTTP 500.")


def test_a_retry_waits_as_asked_and_keeps_its_id(receiver):
    receiver.status, receiver.headers = 429, {"Retry-After": "3600"}
    webhooks.announce("test", "Hello.")
    first = sent(receiver)
    assert Delivery.objects.get().due_at > timezone.now() + timedelta(minutes=30)
    receiver.status = 204
    assert sent(receiver) == []
    set_address(receiver.url)
    assert sent(receiver) == first
    assert Delivery.objects.get().state == "delivered"


@pytest.mark.parametrize("retry_after", ["3600", "a date", "soon", None])
def test_a_429_holds_the_whole_queue_and_spends_no_retry(receiver, lead, retry_after):
    start = timezone.now()
    wait = timedelta(hours=1) if retry_after in ("3600", "a date") else timedelta(minutes=1)
    value = format_datetime(start + wait + timedelta(seconds=1)) if retry_after == "a date" else retry_after
    receiver.status, receiver.headers = 429, {"Retry-After": value} if value else {}
    for text in "ab":
        webhooks.announce("test", text)
    assert [each["text"] for each in sent(receiver)] == ["a"]
    assert start + wait <= delivering.held_until() <= timezone.now() + wait + timedelta(seconds=2)
    webhooks.announce("test", "c")
    assert sent(receiver) == []
    assert "asked for a pause until" in words(lead.get("/webhook/"))
    for _ in range(len(delivering.RETRY_SECONDS) + 1):
        let_time_pass()
        assert len(sent(receiver)) == 1
    receiver.status = 200
    let_time_pass()
    assert [each["text"] for each in sent(receiver)] == ["a", "b", "c"]
    assert set(Delivery.objects.values_list("state", "attempts")) == {("delivered", 1)}


def test_there_is_a_pause_between_any_two_messages(receiver, monkeypatch):
    pauses = []
    monkeypatch.setattr(delivering, "PACE_SECONDS", 7)
    monkeypatch.setattr(
        delivering.time, "sleep", lambda seconds: pauses.append((seconds, receiver.inbox.qsize()))
    )
    for text in "abc":
        webhooks.announce("test", text)
    assert (len(sent(receiver)), pauses) == (3, [(7, 1), (7, 2)])


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_not_followed(receiver, status):
    with receiving() as elsewhere:
        receiver.status, receiver.headers = status, {"Location": elsewhere.url}
        webhooks.announce("test", "Hello.")
        assert (len(sent(receiver)), elsewhere.taken()) == (1, [])
    assert "Redirects are not followed" in Delivery.objects.get(state="waiting").result


def test_a_silent_receiver_is_not_waited_for(receiver, monkeypatch):
    monkeypatch.setattr(delivering, "TIMEOUT_SECONDS", 0.1)
    receiver.status = None
    webhooks.announce("test", "Hello.")
    deliver_due()
    assert Delivery.objects.get(state="waiting").result == "No answer: timed out."


def test_a_closed_port_is_reported_on_the_page(receiver, lead):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        set_address(f"http://127.0.0.1:{unused.getsockname()[1]}/")
        lead.post("/webhook/", {"action": "test"})
        deliver_due()
    assert "No answer: Connection refused. Next try at" in words(lead.get("/webhook/"))


def test_a_new_error_is_announced_once_and_a_warning_never(world, receiver):
    project, line = world.scanned(store={"MEMORY.md": HEADER + entries(190)}), leak()
    assert Finding.objects.exclude(severity="error").exists()
    assert sent(receiver) == []
    project.append(line)
    world.scan()
    (message,) = sent(receiver)
    assert message["text"].startswith(f"1 new error in {project.key}:\n")
    assert "(MEMORY.md:193)" in message["text"]
    assert message["url"] == HUB + Finding.objects.get(severity="error").get_absolute_url()
    assert line.split()[-1] not in str(message)
    let_time_pass()
    project.append("- harmless\n")
    world.scan()
    assert sent(receiver) == []


def test_a_first_scan_is_one_message_after_its_end(world, receiver):
    for name in "abc":
        project = world.project(name, store={"MEMORY.md": "".join(leak() for _ in range(5))})
    world.scan()
    ScanStatus.report(step="Indexing")
    assert sent(receiver) == []
    ScanStatus.report(step="")
    (message,) = sent(receiver)
    assert message["text"].startswith("15 new errors in 3 projects:\n")
    assert (message["details"]["count"], len(message["details"]["findings"])) == (15, 10)
    for _ in range(2):
        project.append(leak())
        world.scan()
        assert sent(receiver) == []
    let_time_pass()
    assert [each["details"]["count"] for each in sent(receiver)] == [2]


def test_errors_that_are_old_or_fixed_already_are_not_news(world, receiver):
    webhooks.remove(User(username="lead"))
    project = world.scanned(store={"MEMORY.md": leak()})
    set_address(receiver.url)
    for change in (lambda topic: topic.write_text(leak()), lambda topic: topic.unlink()):
        change(project.store / "topic.md")
        world.scan()
    assert Finding.objects.filter(severity="error").count() == 2
    assert sent(receiver) == []


def test_erasing_a_secret_reaches_the_outbox(world, receiver):
    webhooks.announce("drift", "The word is marmalade.")
    erasing.erase("marmalade")
    assert Delivery.objects.get().text == "The word is [erased]."


def test_only_an_admin_sees_or_changes_it(receiver, reviewer, lead):
    secret = Webhook.objects.get().secret
    assert reviewer.get("/webhook/").status_code == 403
    for form in ({"action": "remove"}, {"action": "test"}, {"url": receiver.url + "2", "hub_url": HUB}):
        assert reviewer.post("/webhook/", form).status_code == 403
    assert secret in lead.get("/webhook/").text
    lead.post("/webhook/", {"url": receiver.url + "/private", "hub_url": HUB})
    assert Webhook.objects.values_list("url", "secret").get() == (receiver.url + "/private", secret)
    assert "private" not in str(list(Activity.objects.values()))
    lead.post("/webhook/", {"action": "replace-secret"})
    assert Webhook.objects.get().secret != secret


def test_removing_it_drops_what_was_waiting(receiver, lead):
    for action in ("test", "remove"):
        lead.post("/webhook/", {"action": action})
    assert not Webhook.objects.exists()
    set_address(receiver.url)
    assert sent(receiver) == []


@pytest.mark.parametrize(
    "url",
    [
        "",
        "file:///x",
        "ftp://x.example/",
        "http://",
        "http://a:b@x.example",
        "http://x.example:y",
        "http://[",
    ],
)
def test_a_bad_address_is_refused(lead, url):
    assert "errorlist" in lead.post("/webhook/", {"url": url, "hub_url": HUB}).text
    assert not Webhook.objects.exists()
