"""Finding the paths and commands that a text names, and telling whether it takes them to exist."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from memoryhub.audit.hit import Span
from memoryhub.audit.sieve import Sieve
from memoryhub.audit.upkeep import FARTHEST, Note
from memoryhub.files.literals import lines_with
from memoryhub.files.references import Named, Reference

_DEEPEST = 24  # Folders.
_NAME = r"[\w.+-][\w.+@%-]{0,254}+"
_STEP = rf"(?:\[\[?[\w.-]+\]\]?[\w.]*+|\([\w-]+\)(?=/)|[$@]?{_NAME})"  # Web frameworks name routes so.
_PATH = re.compile(
    rf"(?<![\w.+@%/~$*}}>\\-])(?<!:(?=/))(?=[\w.+@%-]{{0,255}}+/)/?{_NAME}(?:/{_STEP}){{0,{_DEEPEST}}}+"
    r"(?:/(?!\w)|(?![/*{<$]))"
)
_SPACED_PATH = re.compile(r"(?<=[`<])(?=[^`<>\n ]{0,500}+ )[\w.-]++(?:/[\w.-][\w. -]{0,254}+){1,24}+(?=[`>])")
# Each person makes their own, even if one was committed once.
_PERSONAL = re.compile(r"\.local(?:\.\w+)?$|/\.env$")
_COMMAND = r"(?P<name>\w[\w:.-]*(?<![.:]))(?![\w/=*<{$]|[:.-][\w*<{$])"
_QUIET = r"(?:(?:-s|--silent|-j ?\d*|-B|-k) )*"
# Each starts with a literal, which `re` finds quickly. The look-behind that follows tests for a whole word.
_COMMANDS = {
    re.compile(rf"{tool}(?<![\w./-]{tool}) {rest}{_COMMAND}"): kind
    for kind, tool, rest in (
        (Named.SCRIPT, "npm", rf"{_QUIET}(?:run(?:-script)? {_QUIET}|(?=(?:test|start)\b))"),
        *((Named.SCRIPT, tool, rf"{_QUIET}(?:run {_QUIET})?") for tool in ("pnpm", "yarn", "bun")),
        (Named.TARGET, "make", rf"{_QUIET}(?:\w+=\S* ){{0,4}}"),
        (Named.RECIPE, "just", ""),
    )
}
_SIEVE = Sieve(_COMMANDS)
# Without `run`, these are the tool's own commands, whatever the scripts are called.
_BUILT_IN = re.compile(
    r"bun (?:test|build)|(?:pnpm|yarn|bun) (?:add|audit|cache|ci|config|create|dedupe|dlx|exec|i|info|init"
    r"|install|link|list|ls|outdated|pack|patch|prune|publish|rebuild|remove|run|up|update|upgrade|version"
    r"|why|workspaces?|x)|pnpm (?:deploy|setup|start)"
)
_ELSEWHERE = re.compile(r"\s(?:-[Cfw]|--(?:filter|prefix|cwd|dir|directory|workspace|justfile))\b|\bcd\s")
_LEADS_TO_COMMAND = re.compile(r"(?:\b(?:run|runs|running|use|with|via|call)|[:$]|&&)\s+\Z", re.IGNORECASE)
_CHANGE_WORDS = (
    r"remov(?:ed|al)|delet(?:ed|ion)|renam(?:ed|ing)|mov(?:ed|ing)|relocated|replac(?:e[ds]|ing|ement)"
    r"|migrated|deprecated|obsolete|retired|dropped|gone|superse(?:ded|des)|legacy|former(?:ly)?"
    r"|previous(?:ly)?|originally|old|used to|was|were|had|became|extracted|ported|merged into"
    r"|split (?:in|out|from)\w*"
)
_NEGATIONS = r"no|not|never|nor|without|avoid|instead of|rather than|cannot|\w+n['’]t(?! forget)"
_DOUBT = re.compile(
    rf"\b(?:{_CHANGE_WORDS}|{_NEGATIONS}|if (?:\S+ ){{0,3}}(?:exists?|present))\b|~~|❌"
    r"|\b(?:git (?:show|log)|rm|mv|mkdir) |/`? (?:→|->|=>) `?/",
    re.IGNORECASE,
)
_MAKES_IT = re.compile(
    r"(?:\b(?:(?:re)?create[sd]?|generate[sd]?|delete|remove|rename|move"
    r"|writes|produces?|emits?|outputs|(?:writ\w+|save[sd]?|outputs?|cop(?:y|ies))(?: \S+){0,3} (?:in)?to"
    r"|(?:write|save|put|place|store)(?: \S+){0,3} (?:in|under|as|at))\b"
    r"(?: (?:a|an|the|new|file|folder|directory|at|in|into))*| >>?| -o)[\s:`*\[]*\Z",
    re.IGNORECASE,
)
# Said before a name, these put it in another tree, or in none.
_NOT_HERE = re.compile(
    r"\b(?:(?:in|on|from) (?:the|an?|their|your) (?!(?:main|master|default|current|same|root|git) )"
    r"(?:(?!(?:of|this|the) )\S+ ){1,2}(?:repo|repository|branch|fork)|upstream|(?:release|version) v?\d\S*"
    r"|(?:generated|scaffolded|downstream) (?:project|app)s?|for (?:example|instance)|optional(?:ly)?)\b",
    re.IGNORECASE,
)
_THEIRS = re.compile(r"\bin their (?:own )?(?:app|project|repo|repositor(?:y|ie))s?\b", re.IGNORECASE)
_PAST_HEADING = re.compile(rf"\b(?:{_CHANGE_WORDS})\b|^\W*(?:before|don['’]t|do not|never|avoid)\W*$", re.I)


class Mention(NamedTuple):
    reference: Reference
    span: Span  # Of the path as it is written, or of the whole command.


def mentions_in(
    text: str, folder: str, roots: Iterable[str], matters: Callable[[Reference], bool] = bool
) -> Iterator[Mention]:
    """`folder` is the note's own. A path may also be spelled out from one of the `roots`."""
    for line in lines_with(text, ("/",), 0, len(text)):
        for match in (*_PATH.finditer(text, *line), *_SPACED_PATH.finditer(text, *line)):
            written = match[0].rstrip(".")
            name = _from_root(unquote(written), roots)
            if name and matters(path := Reference(Named.PATH, name, "" if written[0] == "/" else folder)):
                yield Mention(path, (match.start(), match.start() + len(written)))
    for pattern in _SIEVE.passing(text):
        kind = _COMMANDS[pattern]
        if names := {name for name in set(pattern.findall(text)) if matters(Reference(kind, name))}:
            matches = (match for match in pattern.finditer(text) if match["name"] in names)
            yield from (Mention(Reference(kind, match["name"]), match.span()) for match in matches)


def _from_root(written: str, roots: Iterable[str]) -> str:
    if (
        "/" not in written
        or _PERSONAL.search(written)
        or not written.isprintable()
        or not written.strip("./")
    ):
        return ""
    if not written.startswith("/"):
        return os.path.normpath(written)
    for root in roots:
        if written.startswith(f"{root}/"):
            return os.path.normpath(written.removeprefix(root)).strip("/")
    # Links on a forge start at the repository's root. Without an ending, it is more likely a route.
    return (
        os.path.normpath(written).strip("/")
        if written.count("/") > 1 and os.path.splitext(written)[1]
        else ""
    )


def without_paths(text: str) -> str:
    return _PATH.sub("/", text)


def is_taken_to_exist(note: Note, mention: Mention) -> bool:
    """False where the text tells of a change, denies something, makes the thing, or means another tree."""
    start, end = mention.span
    if mention.reference.kind is not Named.PATH and not _is_a_command(note, mention):
        return False
    if note.is_fenced(start) and note.text[start - 1] in "'\"":  # A value in an example.
        return False
    line, sentence = note.line_around(start), note.sentence(start)
    first, last = (
        max(min(line[0], sentence[0]), start - FARTHEST),
        min(max(line[1], sentence[1]), end + FARTHEST),
    )
    before, after = note.text[first:start], note.text[end:last]
    if _DOUBT.search(without_paths(f"{before}/{after}")) or _MAKES_IT.search(before[-80:]):
        return False
    if _NOT_HERE.search(without_paths(before)) or _THEIRS.search(before + after):
        return False
    return not note.is_in_log(start) and not any(map(_PAST_HEADING.search, note.headings(start)[-2:]))


def _is_a_command(note: Note, mention: Mention) -> bool:
    """At the repository's root, and not the English of "make sure" or "just run"."""
    start, end = mention.span
    first, last = note.line_around(start)
    first, last = max(first, start - FARTHEST), min(last, end + FARTHEST)
    if _BUILT_IN.fullmatch(note.text, start, end) or _ELSEWHERE.search(note.text, first, last):
        return False
    before = note.text[first:start]
    starts_code = before.endswith("`") or (note.is_fenced(start) and not before.strip())
    return mention.reference.kind is Named.SCRIPT or starts_code or bool(_LEADS_TO_COMMAND.search(before))
