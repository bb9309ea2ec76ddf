"""No secret survives masking, whatever is around it and however the file is encoded."""

import random
import string

from hypothesis import given
from hypothesis import strategies as st

from memoryhub.audit.secrets import mask
from projects.checkouts.masking import Masker
from tests.properties.seeded import seeded

FORMATS = [("sk_live_", 32), ("ghp_", 36), ("glpat-", 20)]
AROUND = st.lists(
    st.sampled_from(["- note", "café", "“a”", " ", "\t", "\n", "\r\n", "\r", "`", "\n```\n", "=", '"', "|"]),
    max_size=6,
).map("".join)
CODECS = ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


def made_up(seed, length):
    return "".join(random.Random(seed).sample(string.ascii_letters + string.digits, length))


@st.composite
def leaks(draw, *, known=False):
    """A text, and the secret in it. A known one has no format or wording to give it away."""
    prefix, length = ("Pä", 12) if known else draw(st.sampled_from(FORMATS))
    secret = prefix + made_up(draw(st.integers(0, 999)), length)
    text = " ".join([draw(AROUND), secret, draw(AROUND), *[secret] * draw(st.integers(0, 1)), "\n"])
    return text, secret


def maskers():
    return leaks().map(lambda leak: (Masker(), *leak)) | leaks(known=True).map(
        lambda leak: (Masker([leak[1]]), *leak)
    )


def shows(data, secret):
    """Whether any eight characters of it can be read, in any encoding."""
    parts = [secret[at : at + 8] for at in range(len(secret) - 7)]
    return any(part.encode("latin-1") in data.replace(b"\0", b"") for part in parts)


@seeded(150)
@given(leaks())
def test_mask_hides_a_secret_and_keeps_the_lines(leak):
    text, secret = leak
    assert not shows(mask(text).encode(), secret)
    assert mask(text).count("\n") == text.count("\n")


@seeded(150)
@given(maskers())
def test_a_masker_hides_what_it_finds_and_what_it_knows(case):
    masker, text, secret = case
    assert not shows(masker(text).encode(), secret)


@seeded(400)
@given(maskers(), st.sampled_from(CODECS), st.sampled_from(["", "- The agent’s entry\n", "a"]), st.booleans())
def test_cover_hides_a_secret_in_any_encoding_and_keeps_the_length(case, codec, more, is_appended):
    masker, text, secret = case
    # Agents append UTF-8, whatever the file is in.
    data = more.encode(codec) + text.encode() if is_appended else text.encode(codec) + more.encode()
    covered = masker.cover(data)
    assert not shows(covered, secret)
    assert len(covered) == len(data)
