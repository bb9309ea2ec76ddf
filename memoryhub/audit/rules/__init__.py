"""The rules. Each module here declares its own, and each rule has a test and an entry in the docs."""

from importlib import import_module
from pkgutil import walk_packages

from memoryhub.audit.declaring import DECLARED as DECLARED

for _module in walk_packages(__path__, f"{__name__}."):
    import_module(_module.name)

CHECKS = DECLARED.checks  # Those that look at one project.
