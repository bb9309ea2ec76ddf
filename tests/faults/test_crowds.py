from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.clients import Browser
from tests.faults.cast import Ledger
from tests.server import add_admin, run, serving
from tests.world import HEADER

pytestmark = pytest.mark.both_databases

EDITORS = 20


@pytest.mark.soak
def test_twenty_editors_on_two_servers_and_an_agent_share_one_file(world, soak):
    saves_each = 3 if soak else 1
    ledger = Ledger(world.project(store={"MEMORY.md": HEADER}))
    add_admin(world)
    assert run(world, "scan", world.code).returncode == 0
    with ExitStack() as stack:
        urls = [stack.enter_context(serving(world)).url for _ in range(2)]
        first = Browser(urls[0])
        browsers = [first.twin(urls[number % 2]) for number in range(EDITORS)]
        with ledger.agent(), ThreadPoolExecutor(EDITORS) as pool:
            list(pool.map(lambda browser: [ledger.save(browser) for _ in range(saves_each)], browsers))
    assert ledger.refusals == []
    assert len(ledger.acknowledged) == EDITORS * saves_each
    ledger.assert_nothing_lost()
