"""MemoryHub: read, edit, preview and audit the project memory that coding agents load."""

__version__ = "0.1.0"
