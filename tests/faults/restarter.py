"""Starts `memoryhub serve ARGS` for each line on stdin, and prints its process id.

Each is forked after the imports, which would otherwise take most of the time of a hundred restarts.
"""

import os
import sys
from importlib import import_module

import django

from memoryhub.audit.secrets import find_secrets
from memoryhub.cli import main

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "memoryhub.settings"
    django.setup()
    for name in ("memoryhub.urls", "waitress.server", "django.core.management.commands.migrate"):
        import_module(name)
    find_secrets("Load the rules for a token or password once.")
    for _ in sys.stdin:
        if (child := os.fork()) == 0:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            main(["serve", *sys.argv[1:]])
        print(child, flush=True)
        os.waitpid(child, 0)
        print("ended", flush=True)
