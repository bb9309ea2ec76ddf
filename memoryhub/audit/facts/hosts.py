"""The hosts that a text names."""

import re
from collections.abc import Iterator

from memoryhub.audit.invisible import INVISIBLE

# Most endings are also those of files and attributes, as in setup.sh and logger.info. These seldom are.
_PLAIN_ENDINGS = r"com|net|org|io|dev|ai|co|xyz|ru|cn|biz|edu|gov|uk|de|fr|eu|tk|onion|example|invalid"
_OTHER_ENDINGS = r"app|site|online|cloud|info|me|top|link|tech|us|ly|gg|tv|to|test|internal|corp|lan"
_LABELS = r"(?:[^\W_][\w-]{0,62}+\.){1,10}"
# Not a version, nor a range of addresses.
_ADDRESS = r"(?<!version\ )(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?!0/)\d{1,3}+"
_END = r"(?![\w(=-]|\.\w)"
_HOST = re.compile(
    rf"""(?:\b(?:https?|wss?|s?ftps?|ssh|git|tcp|smtps?|ldaps?|rsync):[/\\]{{2}}|\]\(//)
      (?:[^\s/\\?\#@]{{1,200}}+@)?
         (?P<linked>[\w%-][\w.%-]{{0,252}}+|\[[\da-f:.]{{3,45}}\])
      | (?<=[a-z]://)(?:[^\s/@]{{1,200}}+@)?(?P<served>{_LABELS}[a-z]{{2,24}}+)(?=:\d)
      | (?<=[\w}}>]@)(?P<mailed>{_LABELS}(?!(?:png|jpe?g|svg|md|[jt]s)\b)[a-z]{{2,24}}+){_END}
      | \b(?:curl|wget|nc|ncat|ssh|dig|nslookup|ping)\ (?:-[a-z]{{1,8}}\ ){{0,4}}
         (?P<called>{_LABELS}[a-z]{{2,24}}+)(?=[/:]\w|\ \d|\ ?\|)
      | (?:(?<![\w./\\@$-])|(?<=[)}}>*•]\.)|(?<=/dev/tcp/))
         (?P<bare>{_ADDRESS}|{_LABELS}(?:{_PLAIN_ENDINGS}|(?:{_OTHER_ENDINGS})(?=/\w|:\d))
           |[^\W_][\w-]{{0,62}}+\.{_LABELS}(?:test|internal|corp|site|online|cloud)){_END}""",
    re.VERBOSE | re.IGNORECASE,
)
_MAY_NAME = re.compile(r"\.\w|//")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3000-\ud7ff]+")  # These scripts put no space around a name.
_NO_OTHER_MACHINE = re.compile(r"(?:.*\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1?\]|(?:asp|ado|vb)\.net")
_CODE = re.compile(
    r"^(?:self|this|cls|process|import|javax?|System|env|config)\.|_"
    r"|^[A-Z].*\.app$|^[a-z]+[A-Z]\w*\.(?:invalid|example)$"
)
# Kubernetes writes its API groups, and the prefixes of labels, like hosts.
_API_NAME = re.compile(
    r"^[\s-]*+api(?:Version|Groups?): [\[\"']*[\w.-]++(?=/v\d|[\]\"']*\s*$)"
    r"|^\s*+[\w.-]*\b(?:kubernetes|k8s)\.io/"
)
_NUMERIC = re.compile(r"\d{8,10}|0x[\da-f]{8}|\[.*")  # An address that is written without dots.


def hosts_in(line: str) -> Iterator[str]:
    """In lower case. Look-alike letters are kept apart, as the escapes that show them."""
    if not _MAY_NAME.search(line) and line.isascii():
        return
    line = _API_NAME.sub(" ", line).replace("\\n", " ")  # As a quoted string ends its lines.
    if not line.isascii():
        line = _UNSPACED.sub(" ", INVISIBLE.sub("", line))
    for match in _HOST.finditer(line):
        written = match[match.lastgroup or 0]
        host = written.lower().rstrip(".-_").removeprefix("www.")
        is_code = match.lastgroup == "bare" and _CODE.search(written)
        if ("." in host or _NUMERIC.fullmatch(host)) and not (is_code or _NO_OTHER_MACHINE.fullmatch(host)):
            yield ascii(host)[1:-1]
