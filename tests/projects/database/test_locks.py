import threading

import pytest
from django.db import connection, transaction

from projects import webhooks
from projects.database.locks import Lock
from projects.models import Delivery, ScanStatus, Webhook
from projects.webhooks import delivering
from tests.receiver import receiving

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.both_databases]


def together(work, count=4):
    barrier, errors = threading.Barrier(count), []

    def run():
        barrier.wait()
        try:
            work()
        except Exception as error:
            errors.append(error)
        finally:
            connection.close()

    threads = [threading.Thread(target=run) for _ in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert errors == []


def test_one_holder_leads_until_it_is_done(world):
    with Lock("job") as second, Lock("other job") as other:
        with Lock("job") as first:
            assert (first.take(), second.take(), other.take()) == (True, False, True)
            connection.close()
            assert (second.take(), first.take()) == (False, True)
        assert second.take()


def test_transactions_take_turns():
    def count():
        for _ in range(25):
            with transaction.atomic():
                status = ScanStatus.current()
                status.done += 1
                status.save()

    together(count)
    assert ScanStatus.current().done == 100


def test_several_senders_deliver_each_message_once(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with receiving() as receiver:
        Webhook.objects.create(url=receiver.url)
        for number in range(20):
            webhooks.announce("drift", str(number))
        together(delivering.deliver_due)
        assert sorted(int(each.fields["message"]) for each in receiver.taken()) == list(range(20))
    assert not Delivery.objects.exclude(state="delivered").exists()
