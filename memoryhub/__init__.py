"""MemoryHub: read, edit, preview and audit the project memory that coding agents load."""

__version__ = "0.2.0"
