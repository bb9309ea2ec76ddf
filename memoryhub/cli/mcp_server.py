"""One store's tools over MCP. The SDK's low-level server lets results and errors keep PizzaPi's form."""

import asyncio
from collections.abc import Callable
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from memoryhub import __version__
from memoryhub.curation.tool_calls import SIGNATURES, as_json
from memoryhub.curation.tool_text import last_recap, overview
from memoryhub.curation.tools import Tools
from memoryhub.files.errors import HubError
from memoryhub.files.paths import printable
from memoryhub.runtimes.pizzapi.memory import memory_prompt
from memoryhub.runtimes.pizzapi.stores import RECAPS

Context = ServerRequestContext[Any]

_OFFERED = [name for name in SIGNATURES if name != "latest_recap"]
_READ_ONLY = ("memory_read", "memory_list")
_INTRODUCTION = (
    "These tools keep this project's memory, which its other agents and its people share. When you learn a "
    "durable fact about the project, call `memory_save`. Before you stop, record where the work stands with "
    "`recap`. The memory index comes last. If it is cut off here, call `memory_list` before you start work."
)
_RECAP_BYTES = 1200  # Some clients keep only 2,048 characters, and all but the index must lie within them.
_ASK_FOR_RECAP = "In one sentence, say what is done and what comes next. Record it with the `recap` tool."
_PROMPTS = [
    types.Prompt(name="memory", description="Show the memory files and the part of the index that loads."),
    types.Prompt(
        name="recap",
        description="Have the agent record where the work stands, or show the latest recap.",
        arguments=[
            types.PromptArgument(name="mode", description="last or show: the latest recap.", required=False)
        ],
    ),
]


def serve(tools: Tools) -> None:
    async def run() -> None:
        server = _server(tools)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(run())


def _server(tools: Tools) -> Server[Any]:
    turn = asyncio.Lock()

    async def in_turn(work: Callable[[], str]) -> str:
        # In a thread, since a write can wait seconds for a lock. In turn, so that entries keep their order.
        async with turn:
            return await asyncio.to_thread(work)

    async def list_tools(ctx: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_describe(name) for name in _OFFERED])

    async def call_tool(ctx: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in _OFFERED:
            raise MCPError(types.INVALID_PARAMS, f"no such tool: {params.name!r}")
        try:
            text = await in_turn(lambda: as_json(tools.call(params.name, params.arguments or {})))
        except HubError as error:
            return types.CallToolResult(content=[_text(printable(str(error)))], is_error=True)
        return types.CallToolResult(content=[_text(text)], is_error=False)

    async def list_prompts(ctx: Context, params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=_PROMPTS)

    async def get_prompt(ctx: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        try:
            text = await in_turn(lambda: _prompt(tools, params.name, params.arguments or {}))
        except HubError as error:
            raise MCPError(types.INTERNAL_ERROR, printable(str(error))) from None
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=_text(text))])

    return Server(
        "memoryhub",
        version=__version__,
        instructions=_instructions(tools),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )


def _instructions(tools: Tools) -> str:
    """The latest recap, then what PizzaPi would append to its prompt. A bad file must not stop the server."""
    prompt, text = memory_prompt(tools.source, tools.store), _INTRODUCTION
    if not prompt.text:
        text += f"\n\nThe index was not loaded: it {prompt.candidates[0].reason}."
    try:
        if recap := tools.latest_recap()["recap"]:
            text += f"\n\nThe latest recap:\n{_shortened(recap)}"
    except HubError as error:
        text += f"\n\nThe latest recap was not loaded: {printable(str(error))}"
    return text + prompt.text


def _shortened(recap: str) -> str:
    kept = printable(recap).encode()[:_RECAP_BYTES].decode(errors="ignore")
    return kept if kept == printable(recap) else f"{kept}… (`memory_read` has the rest, in {RECAPS}.)"


def _describe(name: str) -> types.Tool:
    about, arguments = SIGNATURES[name]
    return types.Tool(
        name=name,
        description=about,
        input_schema={
            "type": "object",
            "properties": {each.name: {"type": "string", "description": each.about} for each in arguments},
            "required": [each.name for each in arguments if each.required],
            "additionalProperties": False,
        },
        annotations=types.ToolAnnotations(
            read_only_hint=name in _READ_ONLY, destructive_hint=name == "memory_edit", open_world_hint=False
        ),
    )


def _prompt(tools: Tools, name: str, arguments: dict[str, str]) -> str:
    if name == "memory":
        return overview(tools)
    if name != "recap":
        raise MCPError(types.INVALID_PARAMS, f"no such prompt: {name!r}")
    mode = arguments.get("mode", "").strip()
    if mode not in ("", "last", "show"):
        raise MCPError(types.INVALID_PARAMS, "mode is last, show or empty")
    return last_recap(tools) if mode else _ASK_FOR_RECAP


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=text)
