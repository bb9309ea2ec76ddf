"""Credentials that their place gives away, such as a command's argument or a connection string's field."""

import re
from collections.abc import Iterator

from memoryhub.audit.secrets.shapes import UNMISTAKABLE, Shape, shape_of
from memoryhub.audit.secrets.values import Secret
from memoryhub.audit.sieve import Sieve

_VALUE = r"""["']?(?P<value>[^\s"'`]{6,256})"""
_USER = r"""["']?[\w.@\\/-]{1,64}"""
# Programs, and what comes right before the password among their arguments.
_ARGUMENTS = {
    "mariadb mariadb-dump mysqlsh mysqlimport mysqlcheck 7z 7za rar unrar": "-p",
    "mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell rabbitmqadmin "
    "rdesktop mycli login": "-p ",
    "sqlcmd bcp osql isql mosquitto_pub mosquitto_sub ipmitool zip unzip": "-P ?",
    "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd add-generic-password": "-w ",
    "valkey-cli keydb-cli redis-benchmark": "-a ",
    "snmpwalk snmpget snmpset": "-[cAX] ",
    "ssh-keygen": "-[NP] ",
    "openssl": "(?:-k |pass:)",
    "smbclient rpcclient": f"-U ?{_USER}%",
    "lftp": f"-u {_USER},",
    "http https httpie xh ab": f"(?:-[aA]|--auth)[ =]{_USER}:",
    "sqlplus rman expdp impdp sqlldr": r"\w{1,64}/(?=[^\s@]{6,256}(?:@|\s|$))",
    "rabbitmqctl": r"(?:add_user|change_password) \S{1,64} ",
    "vault wandb": "login (?:--relogin )?",
    "wpa_passphrase": r"\S{1,64} ",
}
_COMMANDS = [
    rf"(?<![\w-])(?:{'|'.join(programs.split())})(?: [^\n`|;&]{{0,200}}?)? {lead}{_VALUE}"
    for programs, lead in _ARGUMENTS.items()
]
_PIPED = (
    r"""(?:echo|printf) (?:-n )?["']?(?:\w{1,32}:)?(?P<value>[^\s"'`]{6,256})["']? ?\| ?"""
    r"(?:sudo -S|(?:sudo )?chpasswd|passwd|kinit|[^\n|]{0,80}(?:--passphrase-fd|--with-token|--stdin))"
)
_STATEMENTS = (
    _PIPED,
    rf"ConvertTo-SecureString (?:-String )?{_VALUE}",
    rf"IDENTIFIED WITH \w{{1,40}} BY {_VALUE}",
    rf"\bAUTH (?:[a-z]{{1,32}} )?{_VALUE}",
    rf"net use [^\n]{{0,200}}?/user:\S{{1,64}} {_VALUE}",
)
_CONNECTIONS = (
    # As Go's drivers, Oracle and scp-like tools spell it, without a scheme.
    r"(?<![\w/.@-])[A-Za-z][\w.-]{0,63}+:(?!//)(?P<value>[^\s/`\"']{6,128})@"
    r"(?:(?:tcp|unix)\(|(?!v?\d+(?:\.\w+){1,2}+(?!\.\d))[\w-]{1,63}+(?:\.[\w-]{1,63}+|:\d{2,5}|/\w))",
    r"(?<![\w/.@-])[A-Za-z]\w{0,63}+/(?P<value>[^\s/`\"']{6,128})@(?://|[\w.-]{1,128}+:\d{2,5})",
    rf"\b[Uu]ser(?:name)? \S{{1,64}} [Pp]ass {_VALUE}",
    # A line of .pgpass.
    r"(?<![\w:.-])[\w.*-]{1,128}+:(?:\d{4,5}|\*):[A-Za-z*][\w-]{0,63}+:[A-Za-z*][\w-]{0,63}+:"
    r"(?P<value>[^\s:`\"']{6,128})",
)
# Whoever has such an address can use it.
_HOOK = re.compile(r"://[^\s`)>]{0,200}?hooks?[./](?:[^\s`)>?]{0,200}/)?(?P<value>[\w-]{20,200}+)(?![./]\w)")
# Any program's, if the value leaves no doubt.
_FLAG = re.compile(rf"(?: -[pP] | /[pP][ :]){_VALUE}")
_PHRASE = re.compile(
    r"(?i:pass ?phrase|password(?= (?:is|for|of|to) )|(?:seed|recovery) phrase|mnemonic)"
    r"[^\n.;`\"]{0,40}(?: is|:|=| ->| →| answer| enter| type)[* ]{0,4}[`\"“]"
    r"(?P<value>[^\W_]{3,12}+(?: [^\W_]{2,12}+){2,23}+)[`\"”]"
)
# Their issuers fix the number of words, so they need no quotes.
_COUNTED = [
    re.compile(rf"(?i:{label})[^\n.;:]{{0,40}}(?: is|:|=)[* `\"]{{1,4}}(?P<value>{words})(?!\w| [a-z])")
    for label, words in (
        ("app(?:-specific)? password", "[A-Za-z]{4}(?: [A-Za-z]{4}){3}"),
        ("seed|recovery (?:phrase|words)|mnemonic", "[a-z]{3,8}(?: [a-z]{3,8}){11,23}"),
    )
]
# No table has such a primary key, and each Azure service does.
_AZURE_KEY = re.compile(r"(?i:(?:prim|second)ary[ _]?key)[^\n]{1,40}?[ `\"=](?P<value>[\w+/]{43,86}+==?)")
_NOT_A_PHRASE = re.compile(
    r"(?i)\b(?:the|your|my|and|or|is|in|to|of|be|at|too|here|for|with|from|not"
    r"|\w*words?|\w*phrase|horse|abandon|test)\b"
)
_KINDS = {
    **{re.compile(pattern): "password in a command" for pattern in (*_COMMANDS, *_STATEMENTS)},
    **{re.compile(pattern): "password in a connection string" for pattern in _CONNECTIONS},
}
_SIEVE = Sieve([*_KINDS, _FLAG, _HOOK, _PHRASE, *_COUNTED, _AZURE_KEY])
_PORTS = re.compile(r"(?:[\d.]+:|\[[\da-f:]+\]:)?[\d-]+:[\d-]+(?:/(?:tcp|udp))?")
_ORACLE_HOST = re.compile(r"@(?://.*|[\w.:/-]+)$")


def find(text: str) -> Iterator[Secret]:
    for pattern in _SIEVE.passing(text):
        for match in pattern.finditer(text):
            if pattern is _PHRASE or pattern in _COUNTED:
                if not _NOT_A_PHRASE.search(match["value"]):
                    yield Secret(*match.span("value"), "passphrase", False)
            elif pattern is _HOOK or pattern is _AZURE_KEY:
                if shape_of(match["value"]) in (Shape.RANDOM, Shape.HEX):
                    yield Secret(
                        *match.span("value"), "webhook's address" if pattern is _HOOK else "key", False
                    )
            elif pattern is not _FLAG or shape_of(match["value"]) in UNMISTAKABLE:
                yield from _password(match)


def _password(match: re.Match[str]) -> Iterator[Secret]:
    text, start, value = match.string, match.start("value"), match["value"].rstrip(".,;)")
    if text[start - 1] == "/" and not text.startswith("@", match.end("value")):
        value = _ORACLE_HOST.sub("", value)
    if (shape := shape_of(value)) and not is_an_option(value):
        is_local = shape in (Shape.MIXED, Shape.NUMBER)
        yield Secret(
            start, start + len(value), _KINDS.get(match.re, "password in a command"), False, is_local=is_local
        )


def is_an_option(value: str) -> bool:
    """What `-p` means to other programs, such as ports to publish or a folder to make."""
    return _PORTS.fullmatch(value) is not None or re.match(r"[~.]{0,2}/[a-z._-]+/|\$\w+:", value) is not None
