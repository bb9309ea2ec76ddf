"""Passwords that their place gives away: a command's argument, or a field of a connection string."""

import re
from collections.abc import Iterator

from memoryhub.audit.secrets.shapes import shape_of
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
    rf"(?<![\w-])(?:{'|'.join(programs.split())})(?: [^\n`|;]{{0,200}}?)? {lead}{_VALUE}"
    for programs, lead in _ARGUMENTS.items()
]
_PIPED = (
    rf"""(?:echo|printf) (?:-n )?["']?(?:\w{{1,32}}:)?(?P<value>[^\s"'`]{{6,256}})["']? ?\| ?"""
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
    r"(?:(?:tcp|unix)\(|[\w-]{1,63}+(?:\.[\w-]{1,63}+|:\d{2,5}|/\w))",
    r"(?<![\w/.@-])[A-Za-z]\w{0,63}+/(?P<value>[^\s/`\"']{6,128})@(?://|[\w.-]{1,128}+:\d{2,5})",
    # A line of .pgpass.
    r"(?<![\w:.-])[\w.*-]{1,128}+:(?:\d{4,5}|\*):[A-Za-z*][\w-]{0,63}+:[A-Za-z*][\w-]{0,63}+:(?P<value>[^\s:`\"']{6,128})",
)
_KINDS = {
    **{re.compile(pattern): "password in a command" for pattern in (*_COMMANDS, *_STATEMENTS)},
    **{re.compile(pattern): "password in a connection string" for pattern in _CONNECTIONS},
}
_SIEVE = Sieve(_KINDS)
_PORTS = re.compile(r"(?:[\d.]+:|\[[\da-f:]+\]:)?[\d-]+:[\d-]+(?:/(?:tcp|udp))?")
_ORACLE_HOST = re.compile(r"@(?://.*|[\w.:/-]+)$")


def find(text: str) -> Iterator[Secret]:
    for pattern in _SIEVE.passing(text):
        for match in pattern.finditer(text):
            value, start = match["value"].rstrip(".,;)"), match.start("value")
            if text[start - 1] == "/" and text[match.end("value") : match.end("value") + 1] != "@":
                value = _ORACLE_HOST.sub("", value)
            if shape_of(value) and not is_an_option(value):
                yield Secret(start, start + len(value), _KINDS[pattern], False)


def is_an_option(value: str) -> bool:
    """What `-p` means to other programs, such as ports to publish or a folder to make."""
    return _PORTS.fullmatch(value) is not None or re.match(r"[~.]{0,2}/[a-z._-]+/|\$\w+:", value) is not None
