"""Backing a hub up, and restoring it on either database. docs/deploying.md describes the archive."""
