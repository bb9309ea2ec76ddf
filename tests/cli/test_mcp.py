"""The SDK's own client, against the real command in a subprocess."""

import asyncio
import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp import Client, MCPError, StdioServerParameters

from tests.cases.sandbox import Sandbox


@pytest.fixture
def box(tmp_path):
    return Sandbox(tmp_path)


def connected(box, script, mode="auto"):
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "memoryhub", "mcp"],
        env={"HOME": str(box.home)},
        cwd=box.workspace,
    )

    async def session():
        async with Client(server, mode=mode, read_timeout_seconds=120) as client:
            await script(client)

    # In a thread, because the browser tests leave an event loop running in this one.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, session()).result()


async def call(client, name, *, fails=False, **arguments):
    result = await client.call_tool(name, arguments)
    assert result.is_error is fails, result
    return result.content[0].text if fails else json.loads(result.content[0].text)


async def prompt(client, name, **arguments):
    return (await client.get_prompt(name, arguments)).messages[0].content.text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_drives_every_tool_and_prompt(box, mode):
    box.write(box.store / "MEMORY.md", {"text": "".join(f"- fact {n}\n" for n in range(1, 206))})
    box.run("recap", "from the shell", "--workspace", box.workspace)
    injected = box.run("preview", "pizzapi", box.workspace).stdout

    async def script(client):
        assert injected in client.instructions
        assert "fact 201" not in client.instructions
        assert "from the shell" in client.instructions[:2048]
        assert {tool.name: tool.input_schema["required"] for tool in (await client.list_tools()).tools} == {
            "memory_save": ["summary"],
            "memory_append": ["topic", "text"],
            "memory_edit": ["file", "oldText", "newText"],
            "memory_read": ["file"],
            "memory_list": [],
            "recap": ["summary"],
        }
        saved = await call(client, "memory_save", summary="日本", detail="one", topic="auth")
        assert (saved["wroteTopic"], saved["cap"]["overLimit"]) == ("auth.md", True)
        assert await call(client, "memory_append", topic="auth", text="two") == {"appended": "auth.md"}
        assert await call(client, "memory_edit", file="auth", oldText="one", newText="$&") == {
            "edited": "auth"
        }
        assert (await call(client, "memory_read", file="auth"))["content"] == "\n$&\n\ntwo\n"
        assert await call(client, "recap", summary="over MCP") == {"saved": True}
        listing = await call(client, "memory_list")
        assert [file["file"] for file in listing["files"]] == ["MEMORY.md", "auth.md", "recaps.md"]

        assert [each.name for each in (await client.list_prompts()).prompts] == ["memory", "recap"]
        assert (await prompt(client, "memory")).startswith(f"Project memory: {box.store}\n")
        assert "`recap` tool" in await prompt(client, "recap")
        assert await prompt(client, "recap", mode="last") == "⏺ Recap: over MCP"

    connected(box, script, mode)
    assert (box.store / "MEMORY.md").read_text("utf-8").endswith("- fact 205\n- 日本 (see auth.md)\n")


def test_bad_files_and_calls_leave_the_server_running(box):
    box.write(box.store / "MEMORY.md", {"dir": True})
    box.write(box.store / "recaps.md", {"dir": True})

    async def script(client):
        assert "The index was not loaded: it is a folder." in client.instructions
        assert "The latest recap was not loaded" in client.instructions
        assert await call(client, "memory_read", file="a", fails=True) == "no such memory file: a.md"
        assert await call(client, "recap", summary=1, fails=True) == "summary must be a string"
        assert "is a folder" in await call(client, "memory_save", summary="a", fails=True)
        with pytest.raises(MCPError, match="no such tool"):
            await client.call_tool("forget", {})
        with pytest.raises(MCPError, match="no such prompt"):
            await prompt(client, "forget")
        with pytest.raises(MCPError, match="mode is"):
            await prompt(client, "recap", mode="first")
        with pytest.raises(MCPError, match="is a folder"):
            await prompt(client, "recap", mode="show")
        await asyncio.gather(*(call(client, "memory_append", topic="t", text=str(n)) for n in range(20)))

    connected(box, script)
    assert sorted(map(int, (box.store / "t.md").read_text().split())) == list(range(20))


def test_a_client_that_keeps_2048_characters_gets_what_matters(box):
    box.write(box.store / "MEMORY.md", {"text": "".join(f"- fact {n} {'x' * 90}\n" for n in range(150))})
    box.run("recap", "Half way. " + "🧵 and more " * 500, "--workspace", box.workspace)

    async def script(client):
        kept = client.instructions.encode()[:2048].decode(errors="ignore")
        for part in ("`memory_save`", "`memory_list`", "Half way.", "in recaps.md", "- fact 0 "):
            assert part in kept
        assert "- fact 149 " in client.instructions

    connected(box, script)
