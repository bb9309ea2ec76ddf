"""What the blocks of one Codex prompt note while they are put together."""

from dataclasses import dataclass, field

from memoryhub.files.text import decode, line_at
from memoryhub.runtimes.codex import SPACE
from memoryhub.runtimes.prompt import Origin, Segment, SentFile, Trap, text_of
from memoryhub.runtimes.sessions import Gathering


def is_blank(data: bytes) -> bool:
    return not decode(data).strip(SPACE)


@dataclass
class Parts(Gathering):
    files: list[SentFile] = field(default_factory=list)
    traps: list[Trap] = field(default_factory=list)
    truncated: bool = False

    def send(self, path: str, segments: list[Segment]) -> list[Segment]:
        self.files.append(SentFile(self.scope.workspace.as_agents_see(path), text_of(segments)))
        return segments

    def trimmed(self, path: str, text: str) -> list[Segment]:
        first_line = line_at(text, len(text) - len(text.lstrip(SPACE)))
        return self.send(path, [Segment(text.strip(SPACE), Origin.FILE, path, first_line)])
