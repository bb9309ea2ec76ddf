"""The Django app: the index of projects, their history and findings, and the pages."""

from memoryhub import aliases as aliases
