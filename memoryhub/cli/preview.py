"""Previews run with the caller's own rights, and follow paths as the runtime does."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from memoryhub.cli import Failure
from memoryhub.cli.common import (
    FOLDER,
    env_option,
    json_option,
    pizzapi_homes_option,
)
from memoryhub.cli.previewing import show, whole_option
from memoryhub.files.paths import join
from memoryhub.files.source import Disk, is_folder
from memoryhub.runtimes.adapter import Given, Rejected, Scope
from memoryhub.runtimes.keys import key_of
from memoryhub.runtimes.pizzapi.adapter import session_prompt
from memoryhub.runtimes.pizzapi.keys import default_home, session_root
from memoryhub.runtimes.pizzapi.memory import budgets_of, memory_prompt
from memoryhub.runtimes.pizzapi.stores import find_home
from memoryhub.runtimes.workspace import Workspace

if TYPE_CHECKING:
    from memoryhub.runtimes.digitorn.manifest import Manifest


_manifest_argument = click.argument("manifest_path", metavar="MANIFEST", type=click.Path())
_agent_option = click.option(
    "--agent", metavar="ID", help="The agent; by default, the one that a chat starts with."
)


class _Runtimes(click.Group):
    """A runtime with no command of its own here gets the plain one."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        from memoryhub.runtimes.registry import RUNTIMES  # The adapters are slow to import.

        return sorted(RUNTIMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if own := super().get_command(ctx, cmd_name):
            return own
        from memoryhub.cli.preview_sessions import command_for
        from memoryhub.runtimes.registry import ADAPTERS

        return next((command_for(each) for each in ADAPTERS if each.runtime.id == cmd_name), None)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not (ctx.resilient_parsing or args[0].startswith("-") or self.get_command(ctx, args[0])):
            ctx.fail(f"{args[0]!r} is not a runtime. Name one first: {', '.join(self.list_commands(ctx))}.")
        return super().resolve_command(ctx, args)


@click.group(cls=_Runtimes, subcommand_metavar="RUNTIME [ARGS]...")
def command() -> None:
    """Print the exact text that a runtime puts in its prompt."""


@command.command()
@click.argument("workspace", type=FOLDER)
@pizzapi_homes_option
@whole_option
@json_option
def pizzapi(workspace: str, pizzapi_homes: tuple[str, ...], whole: bool, as_json: bool) -> None:
    """What PizzaPi appends to the system prompt of a session started in WORKSPACE."""
    disk, key = Disk(), key_of(session_root(workspace))
    own = disk.resolve(default_home())
    named = [home for home in (find_home(disk, each) for each in pizzapi_homes) if home != own]
    places = [Workspace(key, home, workspace) for home in (*named, own)]
    place = next((place for place in places if is_folder(disk, place.store)), places[0])
    prompt = session_prompt(Scope(place, disk, disk))[0] if whole else memory_prompt(disk, place.store)
    lines, size = prompt.budgets or budgets_of("")
    fields = {
        "injected": prompt.text,
        "lines": lines.used,
        "bytes": size.used,
        "near_limit": lines.near or size.near,
        "over_limit": lines.over or size.over,
        "key": key,
    }
    show(prompt, fields, whole=whole, as_json=as_json)


@command.command()
@_manifest_argument
@_agent_option
@click.option("--daemon-cwd", type=FOLDER, help="The folder where the daemon is started.")
@env_option
@whole_option
@json_option
def digitorn(
    manifest_path: str,
    agent: str | None,
    daemon_cwd: str | None,
    env: dict[str, str],
    whole: bool,
    as_json: bool,
) -> None:
    """An agent's app prompt on Digitorn's Python runtime."""
    from memoryhub.runtimes.digitorn.app import compile_app, injected_text

    manifest = _load(manifest_path, "digitorn")
    if manifest.has_sections and (context := manifest.get("context")):
        where = f"{manifest.path}:{context.where.line}"
        raise Failure(f"{where}: the Python runtime rejects context.sections. Try `preview digitorn-go`.")
    with _suggesting("digitorn-go", manifest.own_choice is not None and manifest.own_choice.is_go):
        prompts = compile_app(Disk(), manifest.checked(), Given(daemon_cwd, env)).prompts
    prompt = prompts[manifest.agents.index(manifest.agent(agent))]
    source = os.path.normpath(prompt.memory[0].path) if prompt.memory else None
    fields = {
        "source": source,
        "injected": injected_text(prompt),
        "prompt": prompt.text,
        "agent": prompt.agent,
    }
    show(prompt, fields, whole=whole, as_json=as_json)


@command.command("digitorn-go")
@_manifest_argument
@click.option("--workdir", type=click.Path(file_okay=False), required=True, help="The folder of the chat.")
@_agent_option
@env_option
@whole_option
@json_option
def digitorn_go(
    manifest_path: str, workdir: str, agent: str | None, env: dict[str, str], whole: bool, as_json: bool
) -> None:
    """An agent's rendered context sections on Digitorn's Go runtime."""
    from memoryhub.runtimes.digitorn_go.compiling import compiled
    from memoryhub.runtimes.digitorn_go.sections import render

    manifest, given = _load(manifest_path, "digitorn-go"), Given(None, env)
    with _suggesting("digitorn", manifest.own_choice is not None and not manifest.own_choice.is_go):
        manifest = compiled(Disk(), manifest, given)
    prompt = render(Disk(), manifest, manifest.agent(agent), os.path.abspath(workdir), given)
    show(prompt, {"injected": prompt.text, "agent": prompt.agent}, whole=whole, as_json=as_json)


def _load(path: str, runtime: str) -> "Manifest":
    from memoryhub.runtimes.digitorn.choosing import as_told  # YAML is slow to import.
    from memoryhub.runtimes.digitorn.manifest import read

    return as_told(read(Disk(), join(os.getcwd(), path)), runtime)


@contextmanager
def _suggesting(other: str, looks_like_its: bool) -> Iterator[None]:
    try:
        yield
    except Rejected as error:
        if not looks_like_its:
            raise
        advice = f"The manifest looks like the other runtime's. Try `preview {other}`."
        raise Rejected(error.where, f"{error.reason.rstrip('.?')}. {advice}", error.problem) from None
