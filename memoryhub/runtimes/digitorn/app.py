"""The prompt of each agent of an app."""

import os
from dataclasses import dataclass

from memoryhub.files.source import Source
from memoryhub.runtimes.adapter import Base, Given, Reader
from memoryhub.runtimes.digitorn import RUNTIME
from memoryhub.runtimes.digitorn.manifest import Agent, Manifest
from memoryhub.runtimes.digitorn.markers import Choice
from memoryhub.runtimes.digitorn.memory import Basis, Memory, Root, load_memory, memory_root
from memoryhub.runtimes.digitorn.templates import Expander
from memoryhub.runtimes.digitorn.validation import validate
from memoryhub.runtimes.prompt import (
    Location,
    Origin,
    Prompt,
    Segment,
    Trap,
    joined,
    placeholder,
    right_stripped,
    text_of,
    wrapper,
)

_HEADING = "# Project Memory\n\n"
_BEFORE = (
    placeholder("Digitorn's preamble, tool guidance, skills and module sections"),
    wrapper("\n\n# APP-DEFINED PERSONALITY\n(The following section was written by the app developer.)\n\n"),
)


@dataclass(frozen=True, kw_only=True)
class RejectedApp(Reader):
    choice: Choice | None  # None if its manifest does not even parse.


@dataclass(frozen=True, kw_only=True)
class App(Reader):
    """An app on either Digitorn runtime."""

    manifest: Manifest
    root: Root

    @property
    def choice(self) -> Choice:
        return self.manifest.choice

    @property
    def main_prompt(self) -> Prompt:
        entry = self.manifest.runtime("entry_agent")
        return next((each for each in self.prompts if entry and each.agent == entry.value), self.prompts[0])

    @property
    def uses_root(self) -> bool:
        """On the Python runtime, whether the memory root matters."""
        value = str(self.manifest.memory_setting.value)
        return bool(value) and not os.path.isabs(value)

    @property
    def base(self) -> Base | None:
        if not self.root.path or not (self.manifest.is_for_go or self.uses_root):
            return None
        return Base(self.root.path, self.root.where or Location(self.manifest.path), self.root.workdir)

    def as_written(self, path: str) -> str:
        """The Go runtime folds `..` away."""
        if not (self.manifest.is_for_go and self.root.path):
            return path
        relative = os.path.relpath(path, self.root.path)
        written = repr([self.manifest.data, *(agent.fields for agent in self.manifest.agents)])
        return relative if relative in written else path


def compile_app(source: Source, manifest: Manifest, given: Given) -> App:
    """Raises `Rejected` for a manifest that the runtime would refuse."""
    validate(manifest)
    expander = Expander(source, manifest, given)
    root, assumed = memory_root(manifest, expander, given)
    root = root._replace(path=root.path or given.memory_root)
    memory = load_memory(source, manifest, root)
    if memory.candidates:
        memory = memory._replace(unknowns=(*assumed, *memory.unknowns))
    memory = memory._replace(unknowns=(*manifest.doubts, *memory.unknowns))
    prompts = tuple(_prompt(manifest, agent, expander, root, memory) for agent in manifest.agents)
    return App(
        runtime=RUNTIME,
        name=manifest.app_id,
        prompts=prompts or (Prompt((), tuple(memory.candidates), unknowns=memory.unknowns),),
        manifest_path=manifest.path,
        manifest=manifest,
        root=root,
    )


def injected_text(prompt: Prompt) -> str:
    """What memory puts before the agent's own prompt: the heading, the text and any marker."""
    memory = text_of(s for s in prompt.segments if s.origin in (Origin.FILE, Origin.MARKER))
    return f"{_HEADING}{memory}\n\n" if memory else ""


def own_prompt(manifest: Manifest, agent: Agent, expander: Expander) -> list[Segment]:
    segments = expander.expand(agent.fields.get("system_prompt", ""), agent.where("system_prompt"))
    skills = []
    for name in manifest.skills_of(agent):
        if body := expander.expand("{{skill." + name + "}}", agent.where("capabilities")):
            skills.append([wrapper(f"### {name}\n"), *body])
    if not skills:
        return segments
    return [*right_stripped(segments), wrapper("\n\n## Available capabilities\n\n"), *joined(skills, "\n\n")]


def _prompt(manifest: Manifest, agent: Agent, expander: Expander, root: Root, memory: Memory) -> Prompt:
    own = own_prompt(manifest, agent, expander)
    block = [wrapper(_HEADING), *memory.segments, wrapper("\n\n")] if memory.segments else []
    text = text_of([*block, *own])
    return Prompt(
        segments=(*block, *own),
        candidates=(*memory.candidates, *expander.take_candidates()),
        agent=agent.id,
        truncated=any(segment.origin is Origin.MARKER for segment in memory.segments),
        unknowns=tuple(dict.fromkeys((*memory.unknowns, *expander.take_unknowns()))),
        traps=tuple(_traps(manifest, agent, root, memory, text)),
        before=_BEFORE if text.strip() else _BEFORE[:1],
    )


def _traps(manifest: Manifest, agent: Agent, root: Root, memory: Memory, text: str) -> list[Trap]:
    traps = []
    if memory.candidates and root.basis is Basis.MANIFEST:
        detail = "With no workdir, Digitorn looks there: not in a chat's folder, and not in any folder above."
        traps.append(Trap("The memory root is the manifest's folder", detail))
    if memory.candidates and root.basis is Basis.DAEMON:
        detail = "Start it somewhere else, and the app loads whatever that folder holds."
        traps.append(Trap("The memory root is wherever the daemon was started", detail))
    if memory.segments and root.basis is Basis.MANIFEST:
        detail = (
            "A restart compiles the installed copy of the app, or its stored text, and looks for memory "
            "there. An app deployed by path needs an absolute workdir to keep this file."
        )
        traps.append(Trap("A restart can lose this memory", detail))
    specialists = [other.id for other in manifest.agents if other.fields.get("role") == "specialist"]
    if memory.segments and specialists:
        who = f"{agent.id} has it only in a chat of its own." if agent.id in specialists else ""
        detail = f"A coordinator that spawns {', '.join(specialists)} passes none of it on. {who}".strip()
        traps.append(Trap("Spawned specialists get no memory", detail))
    if memory.segments and manifest.get("tools.modules.mcp", "modules.mcp"):
        detail = "When the app's MCP tools change, Digitorn builds the prompt again and leaves memory out."
        traps.append(Trap("A refresh of the tool list drops memory", detail))
    for name, rewritten in (("{WORKSPACE}", "{WORKSPACE}"), ("the workdir string", root.workdir)):
        if rewritten and (count := text.count(rewritten)):
            times = "once" if count == 1 else f"{count} times"
            detail = f"“{rewritten}” occurs {times} in this prompt, and becomes the chat's own folder."
            traps.append(Trap(f"Each chat rewrites {name}", detail))
    if text != text.strip() and text.strip():
        detail = "Digitorn drops the white space around this block when it builds the whole prompt."
        traps.append(Trap("The ends are trimmed", detail))
    return traps
