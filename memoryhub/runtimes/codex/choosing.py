"""Which instruction file Codex takes from a folder: the first that is there, even a blank one."""

import os
from typing import NamedTuple

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.paths import ancestors
from memoryhub.files.source import is_file, stat_or_none
from memoryhub.runtimes.adapter import Scope
from memoryhub.runtimes.codex import AGENTS, OVERRIDE
from memoryhub.runtimes.prompt import Role
from memoryhub.runtimes.sessions import role_in

_THROUGH_A_FILE = "is a link whose path leads through a file"


class Choice(NamedTuple):
    path: str
    hidden: tuple[str, ...] = ()  # The files with later names.
    failure: str = ""  # Why looking for it fails. Codex then drops every project file.


def choose(scope: Scope, folder: str, names: list[str]) -> Choice | None:
    present: list[str] = []
    for path in (os.path.join(folder, name) for name in names):
        try:
            if scope.host.stat(path).is_file:
                present.append(path)
        except Unreadable as error:
            if _may_exist(scope, path, error.problem):
                present.append(path)
            elif not present and (failure := _failure(scope, error)):
                return Choice(path, failure=failure)
    return Choice(present[0], tuple(present[1:])) if present else None


def _may_exist(scope: Scope, path: str, problem: Problem) -> bool:
    is_own = role_in(scope, os.path.dirname(path)) is Role.CONTEXT
    if problem is Problem.NOT_SENT:
        # A machine is not asked about every folder, but its search found each file with the usual names.
        is_searched = is_own and os.path.basename(path) in (AGENTS, OVERRIDE)
        return not is_searched or path in scope.workspace.files
    if problem is not Problem.MISSING:
        return problem not in (Problem.LOOP, Problem.BAD_NAME)
    # A link out of the workspace may dangle here and work on a developer's machine.
    try:
        scope.source.stat(path)
    except Unreadable as error:
        return is_own and error.problem is Problem.OUTSIDE
    return False


def _failure(scope: Scope, error: Unreadable) -> str:
    if error.problem in (Problem.LOOP, Problem.BAD_NAME):
        return error.reason
    target = scope.host.resolve(error.path)
    if target == error.path:
        return ""
    nearest = next((above for above in ancestors(target) if stat_or_none(scope.host, above)), None)
    return _THROUGH_A_FILE if nearest and is_file(scope.host, nearest) else ""
