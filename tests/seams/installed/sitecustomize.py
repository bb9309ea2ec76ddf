"""With this folder on PYTHONPATH, a process finds `quill` as if it lay beside the real runtimes."""

import os

import memoryhub.runtimes

memoryhub.runtimes.__path__.append(os.path.dirname(__file__))
