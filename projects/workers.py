"""Starting a process that answers the server over its standard input and output."""

import os
import subprocess
import sys


def start(module: str) -> "subprocess.Popen[bytes]":
    """Runs the module's `main`, which must end when its input closes."""
    code = f"import sys; sys.path[:] = sys.argv[1:]; from {module} import main; main()"
    # -P and absolute paths: the current directory may be a workspace, and nothing there is executed.
    return subprocess.Popen(
        [sys.executable, "-P", "-c", code, *filter(os.path.isabs, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,  # Ctrl-C is for the server.
    )
