"""A prompt's segments join up to it, and each one that names a line of a file is found there."""

import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from memoryhub.files.text import BOM, unify_newlines
from memoryhub.runtimes.prompt import Origin
from tests.properties.seeded import seeded
from tests.runtimes.helpers import GIT, Tree, manifest

PIECES = ["- é😀 entry", "# Title", " ", "\t", "\n", "\n", "\r\n", "- line\n" * 120, "word é " * 500]
TEXTS = st.builds(
    lambda mark, pieces: mark + "".join(pieces),
    st.sampled_from(["", BOM]),
    st.lists(st.sampled_from(PIECES), max_size=12),
)


def visible(text):
    return "".join(text.replace(BOM, "").split())


@seeded(100)
@given(TEXTS, TEXTS, TEXTS)
def test_segments_and_the_cut_account_for_every_file(index, memory, instructions):
    with tempfile.TemporaryDirectory() as folder:
        files = {"@STORE@/MEMORY.md": index, "ws/.digitorn.md": memory, "ws/AGENTS.md": instructions}
        tree = Tree(Path(folder)).add(GIT | {"ws/app.yaml": manifest()})
        survey = tree.add({name: text.encode() for name, text in files.items()}).survey()
    prompts = [prompt for reader in survey.readers for prompt in reader.prompts]
    assert len(prompts) == 2
    for prompt in prompts:
        assert prompt.text in "".join(segment.text for segment in prompt.whole)
        for candidate in (candidate for candidate in prompt.candidates if candidate.loads):
            text = survey.document_at(candidate.path).text
            segments = [s for s in prompt.whole if s.origin is Origin.FILE and s.path == candidate.path]
            lost = candidate.cut.lost if candidate.cut else ""
            # PizzaPi cuts by the byte, and so can leave half a character.
            loaded = "".join(segment.text for segment in segments).removesuffix("\ufffd")
            assert visible(loaded + lost) == visible(text)
            for segment in segments:
                first_line = unify_newlines(segment.text).partition("\n")[0].removesuffix("\ufffd")
                assert first_line in text.split("\n")[segment.line - 1]
