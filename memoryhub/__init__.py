"""MemoryHub: read, edit, preview and audit the project memory that coding agents load."""

from memoryhub import aliases as aliases

__version__ = "0.2.0"
