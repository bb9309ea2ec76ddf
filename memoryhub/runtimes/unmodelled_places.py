"""Where agents that MemoryHub does not model keep their instructions. Paths are from any project folder."""

import os
from typing import NamedTuple

_MARKDOWN = (".md", ".mdc", ".markdown")
_TEXT = (*_MARKDOWN, ".txt", "")
_WITH_TOML = (*_MARKDOWN, ".toml")

AGENTS_FILE = "AGENTS.md"
AGENTS_FILE_READERS = "Copilot, Cursor or another agent"


class Place(NamedTuple):
    """A file, or a folder with all that lies below it."""

    path: str
    agent: str
    suffixes: tuple[str, ...] = _MARKDOWN  # Of the files in a folder.
    is_fallback: bool = False  # An adapter that knows the fate of a file here has the last word.

    def takes(self, name: str) -> bool:
        """Whether a file in the folder counts. One such as `.DS_Store` is no name without a suffix."""
        suffix = os.path.splitext(name.lower())[1]
        return suffix in self.suffixes and bool(suffix or not name.startswith("."))


def _of(agent: str, *paths: str, suffixes: tuple[str, ...] = _MARKDOWN) -> list[Place]:
    return [Place(path, agent, suffixes) for path in paths]


def _under(folder: str, names: str) -> list[str]:
    return [f"{folder}/{name}" for name in names.split()]


# The first that fits a file counts. No YAML is taken: it holds keys, and could pass for a manifest.
PLACES = (
    *_of(
        "Copilot", *_under(".github", "copilot-instructions.md instructions prompts agents chatmodes skills")
    ),
    *_of("Cursor", ".cursorrules", *_under(".cursor", "rules commands agents skills BUGBOT.md")),
    *_of("Windsurf", ".windsurfrules", *_under(".windsurf", "rules workflows skills")),
    *_of("Cline", ".clinerules", *_under(".cline", "rules skills workflows"), suffixes=_TEXT),
    *_of("Roo Code", ".roorules", ".roomodes", ".roo", suffixes=_TEXT),
    *_of("Kilo Code", *_under(".kilocode", "rules workflows skills")),
    *_of("Continue", ".continuerules", *_under(".continue", "rules prompts"), suffixes=(".md", ".prompt")),
    *_of("Junie", ".junie"),
    *_of("JetBrains AI Assistant", ".aiassistant/rules"),
    *_of("Kiro", *_under(".kiro", "steering skills")),
    *_of("Amazon Q", ".amazonq/rules"),
    *_of("Augment", ".augment-guidelines", *_under(".augment", "rules commands")),
    *_of("Trae", ".trae/rules"),
    *_of("Goose", ".goosehints"),
    *_of("OpenCode", *_under(".opencode", "agent agents command commands skill skills")),
    *_of("OpenHands", *_under(".openhands", "microagents skills")),
    *_of("Antigravity", *_under(".agent", "rules workflows skills")),
    *_of("Firebase Studio", ".idx/airules.md"),
    *_of("Qwen Code", "QWEN.md"),
    *_of("Warp", "WARP.md"),
    *_of("Crush", "CRUSH.md"),
    *_of("Gemini Code Assist", ".gemini/styleguide.md"),
    # What the modelled runtimes load besides memory: skills, commands, output styles and subagents.
    *_of("Claude Code", *_under(".claude", "skills commands agents output-styles")),
    Place(".claude", "Claude Code", is_fallback=True),
    *_of("An agent that reads .agents", *_under(".agents", "skills commands agents rules workflows")),
    *_of("Codex", *_under(".codex", "skills prompts")),
    *_of("Codex", ".codex/agents", suffixes=_WITH_TOML),
    *_of("Gemini CLI", *_under(".gemini", "skills agents")),
    *_of("Gemini CLI", ".gemini/commands", suffixes=_WITH_TOML),
    *_of("PizzaPi", *_under(".pizzapi", "skills agents commands prompts")),
    Place("SKILL.md", "An agent that has this skill"),
)
# Below a project's root, these names are often something else.
ROOT_PLACES = (Place("AGENT.md", "Amp"), Place(".rules", "Zed"))
# Aider loads what its settings name, and this is the name that its manual suggests.
AIDER_FILE, AIDER_SETTINGS = Place("CONVENTIONS.md", "Aider"), ".aider.conf.yml"

# Whole checkouts, which are workspaces of their own.
CHECKOUTS = (".claude/worktrees",)
# Agents' files below these are another project's, or a test's.
FOREIGN_FOLDERS = frozenset(
    {"vendor", "vendored", "third_party", "third-party", "thirdparty", "Pods", "testdata", "fixtures"}
    | {"__fixtures__"}
)

# Where people commit a MEMORY.md, though each runtime keeps its own outside the repository.
MEMORY_FILE = "MEMORY.md"
MEMORY_FOLDERS = (".pizzapi/memory", ".codex/memory", ".codex/memories", ".gemini/memory", ".agents/memory")
MEMORY_FILES = tuple(
    f"{folder}/{MEMORY_FILE}" for folder in (".pizzapi", ".codex", ".gemini", "memory", ".memory")
)

# By a name in lower case, the name that was probably meant.
MEANT_NAMES = {
    f"{stem}{suffix}": meant
    for meant, stems in (
        (AGENTS_FILE, ("agents", "agent")),
        ("CLAUDE.md", ("claude",)),
        ("GEMINI.md", ("gemini",)),
    )
    for stem in stems
    for suffix in (".md", ".md.txt", ".md.md")
}
