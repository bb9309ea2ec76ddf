"""Giving a project its first memory. docs/onboarding.md describes the rules."""
