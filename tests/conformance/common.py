"""What the checks of all runtimes share."""

import subprocess
from functools import cache
from typing import NamedTuple

# Root needs no user namespace; anyone else does, where the system allows one.
_NAMESPACES = (("unshare", "--net"), ("unshare", "--map-root-user", "--net"))
_LOOPBACK_UP = ("sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "isolated")


class Comparison(NamedTuple):
    group: str
    name: str
    difference: str  # Empty if the runtime and MemoryHub agree.


class CannotRun(Exception):
    """The comparison could not be made, which says nothing about MemoryHub."""


def isolated(command: list) -> list:
    """`command` with a loopback of its own and no other network. A server for it must start in there too."""
    return [*_wrapper(), *command]


@cache
def _wrapper() -> tuple[str, ...]:
    for namespace in _NAMESPACES:
        wrapper = (*namespace, *_LOOPBACK_UP)
        try:
            subprocess.run([*wrapper, "true"], capture_output=True, text=True, check=True, timeout=30)
        except subprocess.CalledProcessError as error:
            cause = error.stderr.strip()
        except (OSError, subprocess.TimeoutExpired) as error:
            cause = str(error)
        else:
            return wrapper
    raise CannotRun(
        f"a runtime is never run with the network, and cutting it off failed ({cause}). "
        "That takes Linux, `unshare`, `ip`, and either root or unprivileged user namespaces."
    )
