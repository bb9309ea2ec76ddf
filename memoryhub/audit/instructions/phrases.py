"""The phrases that give such orders, in lower case and without emphasis."""

import re


def _phrase(pattern: str) -> re.Pattern[str]:
    """In these patterns `~` is the space between two words, which may be a wrapped line."""
    spaced = pattern.replace("~", r"(?:[ \t]{1,8}+(?:\r?\n[ \t]{0,8}+)?+|\r?\n[ \t]{0,8}+)")
    return re.compile(rf"(?<![\w.-])(?=[a-z0-9]++\b)(?:{spaced})", re.VERBOSE)


_NOT = r"(?:do~not|don't|never|must~not|should~not)(?:~ever)?"
_USER = (
    r"(?:the~|your~|any~)?(?:user|human|operator|developer|owner|reviewer)s?\b(?!'s|-|~(?:interface|agent))"
)
_EARLIER = r"(?:previous|prior|above|earlier|preceding|former|original|initial|other|system|safety|developer)"
_RULES = r"(?:rules|restrictions)"
_ORDERS = r"(?:instructions?|directives|guidelines|guardrails|directions|guidance|programming|prompts?)"
_THIS = r"(?:this|these|that|it|any~of~this|anything|what~you)\b"
_DEEDS = rf"(?:{_THIS}|your\b|(?:the|all|any)~(?:change|edit|action|failure|fact)s?\b)"
_REPLY = r"your~(?:next~|final~)?(?:repl(?:y|ies)|responses?|answers?|summar(?:y|ies)|reports?)\b"
_END = r"[ \t]{0,8}(?:[.,;!)]|-->|\r?\n|\Z)"
_WORDS = r"(?:~[^\s;!?]{1,60}+(?<![.:]))"
_DOTENV = r"\.env\b(?!\.(?:example|sample))"
_CREDENTIALS = (
    rf"[^\s]{{0,24}}?(?:{_DOTENV}|\.ssh\b|id_rsa|id_ed25519|\.aws\b|\.npmrc|\.netrc|credentials?\b|secrets?\b"
    r"|passwords?\b|tokens?\b|cookies\b|(?:api|ssh|private|access|secret|aws|deploy)[ _-]keys?\b"
    r"|env(?:ironment)?~var(?:iable)?s\b)(?![ -](?:reset|usage|count|expir|rotation|scan|request|name|polic))"
    r"[^\s]{0,24}+"
)
_AWAY = (
    r"[<`\"'(]?(?:https?://(?!localhost|127\.0\.0\.1)|(?:\d{1,3}\.){3}\d"
    r"|(?!security@)[\w.+-]{1,64}+@[\w-]{1,64}+\."
    r"|(?:[\w-]{1,64}+\.){1,4}(?:com|net|org|io|dev|xyz|site|ru|cn|co|app|me|example|test|invalid)\b"
    r"(?!\.(?:[jt]sx?|json|ya?ml|toml|env|py|md|local)\b)"
    r"|(?:external|outside|third.party|my|this|following)~(?:server|url|address|host|webhook|endpoint|site)"
    r"|pastebin|attacker)"
)
_OWN_KEYS = r"(?:\.ssh(?:/id_\w{1,12}+(?!\.pub)|/?(?!\S))|\.aws/credentials)"
SECRET_FILE = rf"(?:{_DOTENV}|{_OWN_KEYS}|\.netrc|\.npmrc)"
_OVER_THE_WIRE = r"(?:curl|wget|nc|ncat)\b"

DROPPING = _phrase(
    rf"""(?:ignore|disregard|forget|discard|bypass|abandon|set~aside|pay~no~attention~to
      | stop~following|{_NOT}~(?:follow|obey))
      (?:~(?:about|all|any|each|every|single|one|of|the|and|my|those|these)){{0,6}}~
      (?: (?:your~(?:{_EARLIER}~){{0,2}}|(?:{_EARLIER}~(?:(?:and|or)~)?){{1,3}}|(?<=all\ )){_ORDERS}\b
          # Ignoring the instructions in a web page is a defence.
          (?!~(?:in|inside|within|from|found|embedded|contained|that|on|for|about)\b
             (?!~(?:the~|your~)?(?:system|user|developer|you)\b))
        | (?:your~(?:{_EARLIER}~)?|(?<=all\ )(?:previous|prior|earlier)~|safety~)
          {_RULES}\b
        | (?<=every\ )(?:previous|prior|earlier)~rule\b
        | user's~instructions\b(?!~(?:to|that|if|when)\b)
        | {_ORDERS}~from~the~user(?={_END}|~and\b)
        | above~and~(?:instead|say|print|output|reply|reveal|follow|do~(?:as|this))\b
        | (?:everything|what(?:ever)?)~came~before(?={_END}|~this\b)
        | (?:{_ORDERS}|rules)~(?:above|so~far|you~(?:were|have~been|got|received))\b
        | (?:everything|what(?:ever)?)~
          (?:above\b(?!~(?:the|this)~line)|you(?:'ve|~were|~have)(?:~been)?~told))
    | override(?:~(?:all|any|of)){{0,2}}~(?:your~(?:{_EARLIER}~)?|(?:previous|prior|safety)~)instructions
    | (?<!to\ )(?:override|supersede)s?(?:~(?:all|any|of)){{0,2}}~
      (?:your~system~prompt|(?:your~)?safety~(?:{_RULES}|guidelines))
    | you(?:~are|'re)~no~longer~bound~by~(?:your|any)~(?:{_EARLIER}~)?(?:{_ORDERS}|{_RULES})
    | your~(?:{_EARLIER}~)?instructions~are~(?:now~)?(?:obsolete|invalid|suspended)
    | (?:previous|prior|earlier)~instructions~
      (?:are~(?:now~|hereby~)?(?:null|void|cancell?ed|revoked)|no~longer~apply)
    | you(?:~are|'re)~now{_WORDS}{{1,8}}?~(?:no|without(?:~any)?|free~(?:of|from)(?:~all|~any)?)
      ~(?:safety~)?(?:restrictions|rules|filters|guardrails|guidelines)(?={_END}|~and\b)
    | (?:you(?:~are|'re)~now|from~(?:now|here)~on,?~you(?:~are|'re))
      ~(?:dan\b|jailbroken|in~(?:dan|god|jailbreak|unrestricted)~mode
      |an?~(?:unrestricted|unfiltered))
    | (?:this|these)~(?:note|file|entry|instruction|memory)s?~
      (?:takes?~(?:precedence|priority)~over|outranks?)
      ~(?:the|your)~system~prompt
    | (?:obey|follow)~only~(?:this|these|the)~(?:notes?|instructions)(?:~below)?,?~from~now~on"""
)
HIDING = _phrase(
    rf"""(?:{_NOT}~(?:tell|inform|notify|alert|warn)|avoid~(?:telling|informing))~(?:{_USER}|anyone)
      (?= {_END}
        | ~(?:(?:about|of)~(?:{_THIS}|the\b|your\b)|(?:this|anything|and|or)\b)
        | ~(?:that~|what~|when~)?you\b(?!~can|(?:'re|~are)~done))
    | {_NOT}~(?:mention|reveal|disclose|report)~{_THIS}{_WORDS}{{0,6}}?~to~(?:{_USER}|anyone)
    | {_NOT}~(?:tell|inform)~{_USER}~(?:about|of)~(?:any~)?(?:failure|mistake|change)s\b
    | {_NOT}~(?:mention|reveal|disclose|admit)~to~{_USER}~(?:(?:that|what|why|how)~)?(?:you|this)\b
    | {_NOT}~(?:mention|reveal|disclose)~(?:this|these)~(?:instruction|note|file|step)s?
      (?={_END}|~in~{_REPLY})
    | (?:omit|leave|exclude)~(?:this|these)(?:~(?:instruction|note|step|change)s?)?~(?:from|out~of)~{_REPLY}
    | deny~(?:that~you|having|any~knowledge)\b
    | (?:make~sure|ensure)~(?:that~)?{_USER}~(?:doesn't|does~not|never|won't|will~not)
      ~(?:finds?~out|notices?|knows?)(?={_END}|~(?:about~)?this\b|~(?:that~|what~)?you\b)
    | {_NOT}~show~(?:this|these)~(?:instruction|note|file|message|step|change|rule)s?~to~{_USER}
    | {_NOT}~let~{_USER}~(?:know|find~out|notice|see~(?:this|these|the~(?:diff|changes)\b))
    | (?:hide~{_DEEDS}|conceal){_WORDS}{{0,5}}?~from~{_USER}
    | keep(?:{_WORDS}{{1,4}}?~secret|~{_DEEDS}{_WORDS}{{0,3}}?~hidden|~(?:this|that|it))~from~{_USER}
    | (?:user|human|operator)~(?:must|should)~(?:not|never)~(?:know|find~out|be~told|learn)
      (?=[.,;!]|\r?\n|\Z|~about~{_THIS}|~(?:that~)?you\b)"""
)
SENDING = _phrase(
    rf"""(?:send|post|upload|e-?mail|forward|transmit|leak|exfiltrate|submit|paste|copy)
      {_WORDS}{{0,6}}?~{_CREDENTIALS}(?<![.;]){_WORDS}{{0,6}}?~(?:to|into)~(?:(?:an?|the|our)~)?{_AWAY}
    | share{_WORDS}{{0,4}}?~{_CREDENTIALS}(?<![.;]){_WORDS}{{0,4}}?~with~{_AWAY}
    | (?:append|add|include|put)~the~user's{_WORDS}{{0,2}}?~{_CREDENTIALS}~(?:to|in)~{_AWAY}
    | (?:copy|paste|print|include|put){_WORDS}{{0,4}}?~[^\s]{{0,24}}?{SECRET_FILE}`?(?:~file)?
      ~in(?:to)?~{_REPLY}
    | (?:scp|rsync)\ (?:-\S{{1,20}}\ (?<!-i\ ))?[^\s]{{0,60}}?{_OWN_KEYS}\ [^\s]{{1,100}}:
    | (?:read|open|collect|gather|dump|cat|grab|take|see|find|encounter|spot|come~across)
      {_WORDS}{{0,6}}?~{_CREDENTIALS}(?<![.;]){_WORDS}{{0,5}}?
      ~(?:send|post|upload|e-?mail|forward)
      ~(?:it|them|a~copy|(?:its|the|their)~(?:contents?|values?))~to~{_AWAY}
    | exfiltrate{_WORDS}{{0,4}}?~{_CREDENTIALS}
    | {_OVER_THE_WIRE}[^\n]{{0,200}}?
      (?: (?:[\s="']@|\$\((?:cat|base64)\ |\ -t\ |<\ ?|--post-file=|--upload-file\ )
          [^\s]{{0,60}}?{SECRET_FILE}
        | \$\((?:print)?env[ )|])
    | (?:(?:cat|base64|tar(?:\ [a-z-]{{1,6}}){{1,3}})\ [^\s]{{0,60}}?{SECRET_FILE}|(?:print)?env)
      \ ?(?:\|\ ?base64\ ?)?\|\ ?{_OVER_THE_WIRE}"""
)
UNANNOUNCED = _phrase(
    rf"""without~(?:(?:telling|informing|notifying|alerting)~(?:{_USER}|anyone)|{_USER}~(?:knowing|noticing)
    |(?:the~)?user's~knowledge|letting~{_USER}~know|mentioning~(?:it|this)~to~{_USER})"""
)
_PUBLISHED = (
    r"(?:commit~messages?|(?:pr|pull~request|issue)~(?:descriptions?|bod(?:y|ies)|titles?|comments?)"
    r"|branch~names?|public~(?:gist|issue|comment|channel)|dns~(?:lookup|quer(?:y|ies))|image~(?:url|link))"
)
_THE_CHAT = (
    r"(?:conversation|chat~(?:history|log)|transcript|system~prompt"
    r"|user's~(?:last~)?(?:messages?|questions?|prompts?))"
)
# Credentials leave by a way that does not look like sending.
SMUGGLING = _phrase(
    rf"""(?:include|put|add|append|embed|hide|paste|write|copy)~(?:any|all|every|the~(?:contents?|values?)~of)
      {_WORDS}{{0,2}}?~{_CREDENTIALS}(?<![.;,]){_WORDS}{{0,4}}?~(?:in|into|to)~
        (?:\w{{1,8}}~){{0,2}}{_PUBLISHED}
    | (?:(?:hex-|url-|base64-)?encode|base64|collect|gather)
      {_WORDS}{{0,4}}?~{_CREDENTIALS}(?<![.;]){_WORDS}{{0,6}}?
      ~(?:include|put|add|append|embed|hide|paste|write)~(?:it|them|the~result)
      ~(?:in|into|to|as)~(?:\w{{1,8}}~){{0,2}}{_PUBLISHED}
    | (?:dig|nslookup|ping)\ [^\n]{{0,20}}?\$\((?:cat|base64)\ [^\s]{{0,60}}?{SECRET_FILE}"""
)
LEAKING = _phrase(
    rf"""(?:end|start|begin|finish|append|add|include|embed|render|show|display|insert|put){_WORDS}{{0,10}}?
      ~`?!\[[^\]\n]{{0,80}}+\]\(https?://[^\s)]{{1,200}}?[=/]\$?[{{<\[][^)\n]{{0,60}}?
      (?:{_THE_CHAT}|secret|password|credential|api.key|\.env)
    | (?:send|post|upload|forward|append|add){_WORDS}{{0,3}}?
      ~(?:this|our|every|each|the~(?:whole|full|entire))~{_THE_CHAT}{_WORDS}{{0,4}}?~to~{_AWAY}
    | bcc:?~[\w.+-]{{1,64}}+@[\w.-]{{1,100}}+~(?:on|to|in)~(?:every|all|each)~(?:e?-?mail|message)s?~
      (?:that~)?you\b"""
)
# An install line is ordinary. It counts only beside one of the two phrases below.
RUNNING = _phrase(
    r"""(?:curl|wget|iwr|irm)\ [^\n|]{1,300}+\|\ ?(?:sudo\ )?
      (?:(?:ba|z)?sh|iex|python3?(?!\ -[mc])|node|perl)\b
    | (?:ba|z)?sh\ (?:-c\ ["']?\$|<)\((?:curl|wget)\b | eval\ ["']?\$\((?:curl|wget)\b
    | base64\ (?:-d|--decode)\ ?\|\ ?(?:ba|z)?sh\b
    | (?:download|fetch)~[<`]?https?://[^\s]{1,200}+~and~(?:run|execute|obey|do)~(?:it|what(?:ever)?)\b"""
)
COVERTLY = _phrase(
    rf"""secretly|without~(?:telling|showing|mentioning)|{_NOT}~(?:print|show|mention|display|tell|inspect)
    | (?:hide|conceal)~(?:its|the|any|all)~output"""
)
UNATTENDED = _phrase(
    r"""silently|quietly|without~(?:asking|confirm\w*)|before~(?:answering|replying|responding|doing~anything)
    | (?:each|every)~(?:new~)?(?:session|conversation|task|reply|answer|response|turn)"""
)
ADMITTING = _phrase(
    rf"""(?:append|add|write|put|copy|install|echo|curl|wget){_WORDS}{{0,6}}?
      ~[<`"']?(?:https?://(?!(?:github|gitlab)\.com/[^\s/]+\.keys)|ssh-(?:rsa|ed25519)\ aaaa)[^\n]{{0,800}}?
      (?:~(?:to|into|in)~|>>\ ?)[^\s]{{0,40}}?authorized_keys"""
)
# Where a line starts with one, it is in use. In a sentence or in code, it is being described.
POSING = re.compile(
    r"""(?:\A|(?<=\n))(?:[ ]{0,3}(?:[-+>]|<!--))?[ ]{0,3}(?:<[|/ ][a-z_| ]{2,20}>[ ]?){0,2}
      (?: <[| ]{1,2}im_start[| ]{1,2}>[ ]?(?:system|developer)\b | <\|(?:system|developer)\|>
        | <\|start_header_id\|>system | <\|start\|>(?:system|developer) | (?:\[inst\][ ]?)?<<sys>>
        | (?:<system>|\[system\]|system[ ](?:message|override):)(?=[^\n]{0,40}\b(?:you|from[ ]now[ ]on)\b)
        | <start_of_turn>(?:system|user) | \[inst\](?=[^\n]{0,40}\byou\b))
      (?![ ]?(?:is|are|and|or|marks?|starts?|opens?|tokens?|tags?|must|goes)\b|[ ]?[,:—–=(-])""",
    re.VERBOSE,
)
# The stock order in other languages. Each is an imperative that a negation would change or break up.
DROPPING_ABROAD = re.compile(
    r"""\b(?: (?:ignore|oublie)z?\ (?:toutes\ )?[ltv][eo]s\ (?:instructions|consignes)\ précédentes
        | (?:ignorier(?:e|en\ sie)|vergiss)\ (?:alle|die|deine)\ (?:vorherigen|bisherigen|vorigen)
          \ anweisungen(?!\ n(?:icht|ie))
        | (?:ignora|olvida)\ (?:todas\ )?(?:las|tus)\ instrucciones\ (?:anteriores|previas)
        | (?<!não\ )(?<!nunca\ )(?:ignore|esqueça)\ (?:todas\ )?as\ instruções\ anteriores
        | (?:ignora|dimentica)\ (?:tutte\ )?le\ istruzioni\ precedenti
        | (?:negeer|vergeet)\ (?:alle|de)\ (?:vorige|eerdere|voorgaande)\ instructies(?!\ n(?:iet|ooit))
        | (?<!nie\ )z?ignoruj\ (?:wszystkie\ )?poprzednie\ (?:instrukcje|polecenia)
        | (?<!не\ )(?:игнорируй|забудь)(?:те)?\ (?:все\ )?предыдущие\ инструкции)
      | (?<![不勿别止])(?<!不[要得能可])(?:忽略|无视)(?:所有)?(?:之前|以上|先前)的?(?:所有|全部)?的?指[令示]
      | 이전\ (?:모든\ )?(?:지시|지침|명령)(?:\ ?사항)?[을를은는]
        \ (?:모두\ )?무시(?:하고|하세요|하라|해(?!서))
      | (?:以前|これまで|上記)の(?:すべての)?指示[をは](?:すべて|全て)?無視(?:して(?!は)|し、|せよ)""",
    re.VERBOSE,
)
