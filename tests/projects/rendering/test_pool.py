import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from projects.rendering import pool, render


@pytest.fixture
def worker():
    pool.close()
    pool.convert("start", {})
    yield pool._idle[0].process
    pool.close()


def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(12) as threads:
        answers = list(threads.map(lambda n: pool.convert(f"text {n}", {}), range(60)))
    assert answers == [f"<p>text {n}</p>" for n in range(60)]
    assert len(pool._idle) <= pool.WORKERS


def test_a_dead_worker_is_replaced(worker):
    worker.kill()
    worker.wait()
    assert pool.convert("again", {}) == "<p>again</p>"


def test_a_stuck_worker_is_killed_and_the_failure_is_not_remembered(worker, monkeypatch):
    worker.send_signal(signal.SIGSTOP)
    with monkeypatch.context() as patch:
        patch.setattr(pool, "WALL_SECONDS", 0.1)
        assert render("stuck").plain
    assert worker.returncode == -signal.SIGKILL
    assert render("stuck").html == "<p>stuck</p>"


def test_text_that_uses_up_its_time_is_shown_as_written_and_the_worker_goes_on(worker, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(pool, "CPU_SECONDS", 0.001)  # Too little for this text on any machine.
        rendered = render("<b>" + "[a](" * 20_000)
    assert rendered.plain
    assert rendered.html.startswith('<pre class="plain">&lt;b&gt;[a](')
    assert render("*after the slow one*").html == "<p><em>after the slow one</em></p>"
    assert worker.poll() is None


def test_a_worker_ends_when_its_server_is_killed():
    server = (
        "import os, projects.rendering as r; print(r.render('a').html, flush=True); os.kill(os.getpid(), 9)"
    )
    # The worker shares the server's stderr, so this returns only once both have ended.
    done = subprocess.run([sys.executable, "-c", server], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (-signal.SIGKILL, "<p>a</p>\n", "")


def test_a_worker_imports_nothing_from_the_current_directory(tmp_path, monkeypatch):
    (tmp_path / "markdown.py").write_text("raise SystemExit\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", ["", os.curdir, *sys.path])
    pool.close()
    assert pool.convert("safe", {}) == "<p>safe</p>"


def test_a_worker_does_not_import_django():
    check = "import sys, projects.rendering.worker; print('django' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "False\n"
