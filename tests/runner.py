import subprocess
import sys
from importlib.util import find_spec


class PytestRunner:
    """Makes `manage.py test` run pytest, in a process that has not loaded the real hub's settings."""

    def __init__(self, failfast=False, **options):
        self._flags = ["--exitfirst"] if failfast else []

    def run_tests(self, test_labels, **options):
        if find_spec("pytest") is None:
            sys.exit("The test tools are not installed. Run `make test` once.")
        return subprocess.call(
            [sys.executable, "-m", "pytest", "--ds=tests.settings", *self._flags, *test_labels]
        )
