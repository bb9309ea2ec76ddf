"""What PizzaPi's /memory and /recap commands show, for the shell and for MCP prompts."""

from memoryhub.curation.tools import Tools
from memoryhub.files.text import JS_SPACE


def overview(tools: Tools) -> str:
    listing = tools.memory_list()
    rows = [f"{file['file']} — {file['lines']} lines, {file['bytes']} B" for file in listing["files"]]
    rows += [f"{file['file']} — {file['reason']}" for file in listing.get("unreadable", ())]
    lines = [f"Project memory: {listing['dir']}", *(f"  {row}" for row in rows or ["(empty)"])]
    if index := listing["index"].strip(JS_SPACE):
        lines += ["", "Loaded index:", index]
    return "\n".join(lines)


def last_recap(tools: Tools) -> str:
    text = tools.latest_recap()["recap"]
    return f"⏺ Recap: {text}" if text else "No saved recap yet."
