"""Shared lessons: whose stores a project has, and what they hold."""
