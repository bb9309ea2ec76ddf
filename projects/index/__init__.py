"""Keeping the database in step with the disk, and searching what it holds."""
