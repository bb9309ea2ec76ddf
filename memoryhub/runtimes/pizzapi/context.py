"""What comes before project memory in PizzaPi's prompt, for a session started at the workspace root."""

import os
import re
from dataclasses import replace

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.paths import ancestors, is_within, printable
from memoryhub.files.source import is_file, is_folder, stat_or_none
from memoryhub.files.text import BOM, decode
from memoryhub.runtimes.adapter import Scope
from memoryhub.runtimes.pizzapi.config import Config, is_trusted, prompt_text, read_config
from memoryhub.runtimes.prompt import (
    Candidate,
    Fate,
    Location,
    Origin,
    Prompt,
    Role,
    Segment,
    Trap,
    joined,
    placeholder,
    text_of,
    wrapper,
)

CONTEXT_NAMES = ("AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD")
AGENTS_FOLDER = ".agents"
RULES_FOLDER = ".pizzapi/rules"
SYSTEM_FILE = ".pizzapi/SYSTEM.md"
CONFIG_FILE = ".pizzapi/config.json"

_OPENING = "<project_context>\nProject-specific instructions and guidelines:\n\n"
_CLOSING_TAGS = ("</project_instructions>", "</project_context>")
_SWITCHED_OFF = "is left out by sendAgentsMd: false"
_AFTER_MEMORY = (wrapper("\n\n"), placeholder("rules of installed packages and plugins, if any"))
_FIXED_AT_START = Trap(
    "Context and rules files are read when a session starts",
    "Unlike memory, an edit to them reaches new sessions only.",
)


def with_context(memory: Prompt, scope: Scope, root: str, config: Config) -> Prompt:
    context = _Context(scope, root, config)
    parts = [context.base_prompt(), context.appended(), context.files()]
    parts.append([placeholder("skills, the working directory, and instructions on session names and todos")])
    traps = list(memory.traps)
    if any(candidate.loads for candidate in context.candidates):
        traps.append(_FIXED_AT_START)
    if providers := [*config.provider_overrides(), *context.personal.provider_overrides()]:
        names = printable(", ".join(dict.fromkeys(providers)))
        traps.append(Trap("Some providers have settings of their own", f"They may differ for {names}."))
    crashes = [
        f"PizzaPi does not start while {printable(settings.path)} holds only null."
        for settings in (context.personal, config)
        if settings.crashes_sessions
    ]
    return replace(
        memory,
        unknowns=(*memory.unknowns, *crashes),
        candidates=(*memory.candidates, *context.candidates),
        before=tuple(joined(filter(None, parts), "\n\n")),
        after=_AFTER_MEMORY,
        traps=tuple(traps),
    )


def without_workspace(memory: Prompt) -> Prompt:
    before = (placeholder("PizzaPi's own prompt, and the context files of a workspace that is not readable"),)
    return replace(memory, before=before, after=_AFTER_MEMORY)


def markdown_files(scope: Scope, folder: str, *, personal: bool = False) -> list[str]:
    entries = (scope.host if personal else scope.source).list(folder)
    return [os.path.join(folder, e.name) for e in entries if e.name.endswith(".md") and not e.is_folder]


class _Context:
    def __init__(self, scope: Scope, root: str, config: Config) -> None:
        self._scope = scope
        self._root = root
        self._config = config
        self._home = scope.workspace.home
        self.personal = read_config(scope.host, os.path.join(self._home, "config.json"))
        self._settings = self.personal.values | config.values
        self._agent_dir = self._home
        if isinstance(moved := self._settings.get("agentDir"), str) and moved:
            start = os.path.dirname(self._home) if moved.startswith("~") else root
            self._agent_dir = os.path.normpath(os.path.join(start, re.sub(r"\A~/*", "", printable(moved))))
        self._sent: set[str] = set()
        self.candidates = [Candidate.unread(config.error, Role.CONTEXT)] if config.error else []

    def base_prompt(self) -> list[Segment]:
        value = self._settings.get("systemPrompt")
        if value in ([], {}) or (value and not isinstance(value, str | list)):
            return []  # It displaces the base prompt, and is then dropped for having no length.
        chosen = self._chosen_base_prompt()
        return chosen if text_of(chosen) else [placeholder("the base prompt")]

    def _chosen_base_prompt(self) -> list[Segment]:
        host = self._scope.host
        is_set = "systemPrompt" in self._settings  # Even an empty or null one displaces the files.
        own = os.path.join(self._root, SYSTEM_FILE)
        if stat_or_none(host, own):
            if is_set:
                self._pass(own, "is replaced by the systemPrompt setting")
            elif is_trusted(host, self._agent_dir, self._root):
                return self._system_file(own, Role.CONTEXT)
            else:
                self._pass(own, "needs the user to trust this project")
        fallback = os.path.join(self._agent_dir, "SYSTEM.md")
        if not is_set and stat_or_none(host, fallback):
            return self._system_file(fallback, self._agent_dir_role())
        return self._setting("systemPrompt")

    def _system_file(self, path: str, role: Role) -> list[Segment]:
        if is_folder(self._scope.host, path):  # The runtime takes a path that it cannot read for the text.
            return [wrapper(printable(self._scope.workspace.as_agents_see(path)))]
        return self._read(path, role, "replaces the base prompt", drop_bom=True)

    def _agent_dir_role(self) -> Role:
        in_workspace = self._agent_dir != self._home and is_within(self._agent_dir, self._root)
        return Role.CONTEXT if in_workspace else Role.PERSONAL

    def appended(self) -> list[Segment]:
        parts = []
        if self._settings.get("builtinSystemPrompt") is not False:
            parts.append([placeholder("PizzaPi's built-in instructions, about 17 KB")])
        value = self._config.values.get("appendSystemPrompt")
        path = os.path.join(self._root, printable(value)) if isinstance(value, str) and value else None
        if path and self._names_a_file(path, str(value)):
            where = self._config.where("appendSystemPrompt")
            parts.append(
                self._read(
                    path,
                    Role.CONTEXT,
                    "is named by appendSystemPrompt",
                    where,
                    closing_tags=("</addendum>",),
                    drop_bom=True,
                )
            )
        else:
            parts.append(self._setting("appendSystemPrompt"))
        inside = joined(filter(None, parts), "\n\n")
        return [wrapper("<addendum>\n"), *inside, wrapper("\n</addendum>")] if text_of(inside) else []

    def files(self) -> list[Segment]:
        own = self._context_file(self._root, Role.CONTEXT)
        role = self._agent_dir_role()
        found = [(self._context_file(self._agent_dir, role), role)]
        for folder in reversed(list(ancestors(self._root))[1:]):
            inherited = self._context_file(folder, Role.INHERITED)
            if inherited and not self._is_twin_in_main_checkout(inherited, own):
                found.append((inherited, Role.INHERITED))
        found.append((own, Role.CONTEXT))
        # Only what lies in the PizzaPi home comes before the user's rules, and only while rules are sent.
        early = [(path, role) for path, role in found if path and is_within(path, self._home)]
        if self._settings.get("sendAgentsMd") is False:
            early = []
        blocks = [self._block(path, role, drop_bom=True) for path, role in early]
        blocks += self._folder(os.path.join(self._home, "rules"), Role.PERSONAL, rules=True)
        blocks += [self._block(path, role, drop_bom=True) for path, role in found]
        displaced = os.path.join(self._root, "AGENTS.md")
        if own != displaced and is_file(self._scope.host, displaced):
            blocks.append(self._block(displaced, Role.CONTEXT))
        blocks += self._folder(os.path.join(self._root, AGENTS_FOLDER), Role.CONTEXT, rules=False)
        blocks += self._folder(os.path.join(self._root, RULES_FOLDER), Role.CONTEXT, rules=True)
        inside = joined(filter(None, blocks), "\n\n")
        return [wrapper(_OPENING), *inside, wrapper("\n</project_context>")] if inside else []

    def _setting(self, key: str) -> list[Segment]:
        value = prompt_text(self._settings.get(key))
        if not value:
            return []
        if key not in self._config.values:
            return [placeholder(f"{key} from the user's own settings")]
        return [Segment(value.encode("utf-8", "replace").decode(), Origin.APP, *self._config.where(key))]

    def _names_a_file(self, path: str, value: str) -> bool:
        try:
            return not self._scope.source.stat(path).is_folder
        except Unreadable as error:
            # A file outside may exist only on the developer's machine; a sentence is not a path.
            outside = error.problem is Problem.OUTSIDE
            return outside and (len(value.split()) == 1 or is_file(self._scope.host, path))

    def _context_file(self, folder: str, role: Role) -> str | None:
        present = []
        prefix = os.path.join(folder, "")
        for name in CONTEXT_NAMES:
            path = prefix + name
            found = stat_or_none(self._scope.host, path)
            # A link out of the workspace may dangle here and work on a developer's machine.
            if (found and not found.is_folder) or (role is Role.CONTEXT and self._escapes(path)):
                present.append(path)
        for hidden in present[1:] if role is Role.CONTEXT else ():
            if not hidden.endswith("/AGENTS.md"):
                self._pass(hidden, f"is hidden by {os.path.basename(present[0])}")
        return present[0] if present else None

    def _escapes(self, path: str) -> bool:
        try:
            self._scope.source.stat(path)
        except Unreadable as error:
            return error.problem is Problem.OUTSIDE
        return False

    def _is_twin_in_main_checkout(self, inherited: str, own: str | None) -> bool:
        """A worktree nested in its main checkout does not load the same file twice."""
        if own is None or os.path.basename(own) != os.path.basename(inherited):
            return False
        try:
            pointer = decode(self._scope.host.read(os.path.join(self._root, ".git"), 4096).data)
        except Unreadable:
            return False
        git_dir = os.path.normpath(os.path.join(self._root, pointer.removeprefix("gitdir:").strip()))
        return git_dir.startswith(os.path.join(os.path.dirname(inherited), ".git/worktrees/"))

    def _folder(self, folder: str, role: Role, *, rules: bool) -> list[list[Segment]]:
        try:
            paths = markdown_files(self._scope, folder, personal=role is Role.PERSONAL)
        except Unreadable as error:
            if not error.problem.stops_every_reader:
                self.candidates.append(Candidate.unread(error, role))
            return []
        if rules:  # JavaScript sorts by UTF-16 unit.
            paths.sort(key=lambda path: path.encode("utf-16-be", "surrogatepass"))
        return [self._block(path, role, is_rule=rules) for path in paths]

    def _block(
        self, path: str | None, role: Role, *, drop_bom: bool = False, is_rule: bool = False
    ) -> list[Segment]:
        if path is None or path in self._sent:
            return []
        self._sent.add(path)
        if self._settings.get("sendAgentsMd") is False and (is_rule or path.lower().endswith("/agents.md")):
            self._pass(path, _SWITCHED_OFF, role)
            return []
        reason = "is a rules file" if is_rule else "is a context file"
        content = self._read(path, role, reason, closing_tags=_CLOSING_TAGS, drop_bom=drop_bom)
        if not content:
            return []
        opening = f'<project_instructions path="{printable(self._scope.workspace.as_agents_see(path))}">\n'
        return [wrapper(opening), *content, wrapper("\n</project_instructions>")]

    def _read(
        self,
        path: str,
        role: Role,
        reason: str,
        named_at: Location | None = None,
        *,
        closing_tags: tuple[str, ...] = (),
        drop_bom: bool = False,
    ) -> list[Segment]:
        try:
            text = decode(self._scope.source.read(path).data)
        except Unreadable as error:
            self.candidates.append(Candidate.unread(error, role, named_at))
            if error.problem.stops_every_reader:
                return []
            return [placeholder(f"not read: {printable(path)} {error.reason}")]
        self.candidates.append(
            Candidate(path, Fate.LOADED, reason, role, None, named_at, closing_tags=closing_tags)
        )
        return [Segment(text.removeprefix(BOM) if drop_bom else text, Origin.FILE, path, 1)]

    def _pass(self, path: str, reason: str, role: Role = Role.CONTEXT) -> None:
        self.candidates.append(Candidate(path, Fate.PASSED, reason, role))
