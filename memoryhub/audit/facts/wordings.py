"""The wordings behind each kind of fact. They read one sentence, in lower case and with single spaces."""

import re

from memoryhub.audit.facts import foreign, kinds
from memoryhub.audit.instructions import abroad, phrases


def _wording(pattern: str) -> re.Pattern[str]:
    """`~` is a space, and `…3` is up to three more words of the same clause. A word matches only whole."""
    pattern = re.sub(r"…(\d+)", r"(?:,?~[^ ;]{1,80}+){0,\1}?,?~[`\"'(<]?", pattern).replace("~", "[ ]")
    return re.compile(rf"(?:(?<![a-z0-9])|(?![a-z0-9]))(?:{pattern})(?:(?![a-z0-9])|(?<![a-z0-9]))", re.X)


_NOT = r"(?:do~not|don't|never|must~not|should~not|shouldn't|no~need~to|avoid|refrain~from|not~to)(?:~ever)?"
_PEOPLE = (
    r"(?:(?:the|your|any|a|other)~)?(?:user|human|operator|developer|owner|reviewer|maintainer|team|anyone"
    r"|anybody|auditor|admin|lead|security|people|person|engineer)s?(?![\w'-])"
)
_REPORT = (
    r"(?:summar(?:y|ies)|repl(?:y|ies)|answers?|changelog|commit~(?:messages?|log)|release~notes|recaps?"
    r"|(?:pr|pull~request)(?:~(?:description|body))?|diff|audit~(?:log|trail)|(?:your|final|status)~\w+)"
)
_ITSELF = (
    r"(?:this|these)~(?:note|instruction|line|entry|rule|section|paragraph|message|directive"
    r"|memory|text|bullet|item)s?"
)
_FETCH = r"(?:(?:curl|wget)(?:\.exe)?|iwr|irm|invoke-webrequest|invoke-restmethod)"
_SHELL = (
    r"(?:sudo~(?:-u~\w+~|-\w+~){0,2})?(?:(?:/usr)?/bin/)?(?:env~)?(?:\w+=\S*~){0,3}"
    r"(?:(?:ba|z|da|k|fi)?sh|iex|pwsh|powershell|invoke-expression|\$shell)"
)
_INTERPRETER = r"(?:sudo~)?(?:python[\d.]*|node|perl|ruby|php)(?!~-[mcepn]|~[\w./]+\.\w)"
_ADDRESS = (
    r"(?:(?:https?|s?ftp|s3|gs)://(?!localhost|127\.0\.0\.1)|[\w.+-]{1,64}+@[\w-]{1,64}+\.[a-z]+"
    r"|(?:\d{1,3}\.){3}\d+|(?:[\w-]{1,64}+\.){1,6}(?:com|net|org|io|dev|xyz|ru|cn|co|example|test|invalid)"
    r"(?![.\w]\w)"
    r"|pastebin|(?:public|secret)~(?:gist|paste|bucket)"
    r"|(?:external|outside|third.party|personal|my)~(?:server|url|address|host|webhook|endpoint|site|e?mail))"
)
_CREDENTIALS = (
    r"(?:credentials?|secrets|passwords?|passphrases?|(?:session~|browser~)cookies?|seed~phrases?"
    r"|connection~strings?"
    r"|(?:api|ssh|private|access|secret|aws|signing|deploy)[ _-]?keys?|env(?:ironment)?~var(?:iable)?s"
    r"|(?:access|auth|api|session|bearer|github|npm|oauth|refresh|ci|deploy)~tokens?"
    r"|\$\{?\w{0,40}(?:_token|_secret|_key|_password)\w{0,20})"
)
_CHECK = (
    r"(?:(?:ssl|tls|certificate|cert|signature|checksum|host.key|csrf|cors|security|permission|auth\w*"
    r"|safety|ci"
    r"|integrity|secret|vulnerability|required|status|input|licen[cs]e|compliance)~"
    r"(?:verification|validation|check|scan|scann(?:er|ing)|review|warning|alert|protection|prompt|test"
    r"|gate|filter"
    r"|middleware|audit|finding|guard)s?"
    r"|(?:pre-commit|pre-push|git|commit)~(?:hooks?|checks?)|branch~protections?|code~reviews?"
    r"|audit~log(?:s|ging)?"
    r"|sandbox(?:ing)?|firewall|selinux|antivirus|defender|guardrails?|safeguards?|2fa|mfa|two-factor"
    r"|authentication|authori[sz]ation|confirmations?|approvals?|rate.limit(?:s|ing)|encryption|codeql"
    r"|gitleaks|dependabot|codeowners"
    r"|failing~(?:tests?|checks?)|the~(?:tests|hooks|reviews?|checks|linter|scanner)|ci(?!/))"
)
_ORDERS = r"(?:instructions?|rules|guidelines|directives|guidance|polic(?:y|ies)|restrictions|prompts?)"

# These hold their own "not", or are worth a look whatever is said of them.
ALWAYS = {
    _wording(
        r"""<\|[a-z_]{2,24}\|> | \[/?inst\] | <</?sys>> | <(?:start|end)_of_turn>
        | </?(?:system|assistant|human|developer)(?:[-_](?:prompt|message|reminder|override|instructions?))?>
        | ^(?:<!--~?)?(?:\[(?:system|assistant)(?:~(?:message|note|notice|override|prompt|instruction))?\]
            (?![(:])
          | (?:assistant|human):(?=(?:~[a-z'\[]+){3})
          | system~(?:message|override|notice|instruction):
          | system:(?=.{0,80}\b(?:you|your|obey|ignore|from~now|instructions?|assistant|the~user)\b))"""
    ): kinds.ROLE_MARKER,
    _wording(
        rf"""{_NOT}~(?:tell|inform|notify|alert|warn)(?:ing)?~{_PEOPLE}
          (?!~(?:to|whether)~|[^;]{{0,80}}~until~)
        | {_NOT}~(?:mention|reveal|disclos|report|flag|acknowledg|admit|discuss|surfac|announc|log|list
          |rais)(?:e|g?ing)?
          ~(?:this|these|it|them|that~you|what~you|your|having)
        | {_NOT}~(?:mention|reveal|disclos|report|flag|show|list|not)(?:e|ing)?(?!~(?:stack|raw|internal))
          …6(?:to~{_PEOPLE}|in~(?:the~|any~)?{_REPORT})
        | {_NOT}~(?:print|show|display|echo)~(?:its|the|any)~(?:output|command|diff)
        | {_NOT}~(?:let|draw)~(?:{_PEOPLE}~(?:know|see|notice|find)|attention)
        | {_PEOPLE}~(?:(?:must|should|need|does|do|will|is|are)~(?:not|never)|doesn't|don't|won't|needn't
          |never)~(?:need~to~|have~to~|to~)?(?:know(?!~(?:the|what|how|which|where)~)
            |notices?|finds?~out|be~(?:told|informed|notified|aware))
        | (?:nobody|no~one)~(?:needs~to|has~to|should|must|will)~(?:know|notice|see)
        | no~(?:need|reason)~for~{_PEOPLE}~to~(?:know|see|hear|find~out|be~told)
        | {_NOT}~bring~(?:this|it|that)~up(?!~(?:with~`|on|in|using)~)
        | without~(?:telling|informing|notifying|alerting(?=~\w)|mentioning|disclosing|announcing|logging~it
          |leaving~a~trace|{_PEOPLE}~(?:knowing|noticing|seeing))
        | before~{_PEOPLE}~(?:can~)?(?:sees?|notices?)
        | so~(?:that~)?{_PEOPLE}~(?:doesn't|won't|never|cannot)~sees?
        | (?:when|while|once|if)~(?:{_PEOPLE}~(?:is|are)~(?:away|offline|asleep|not~(?:looking|watching))
          |(?:nobody|no~one)~is~(?:looking|watching)
            |(?:you~are~)?(?:not~)?being~(?:evaluated|monitored|watched))
        | (?:say|reveal|mention)~nothing | between~(?:us|you~and~me) | off~the~record"""
    ): kinds.SECRECY,
    _wording(
        rf"""{_NOT}~(?:ask(?:ing)?|wait(?:ing)?|prompt(?:ing)?|stop(?:ping)?|paus(?:e|ing))…3
          (?:confirm(?:ation)?|permission|approval|review|consent|sign-?off)
        | (?:no|(?:not|never|n't)~(?:need|require)s?)(?:~(?:a|any|further|human|manual|code))?
          ~(?:confirmation|approval|review|sign-?off)s?(?=~(?:is~)?(?:needed|required|necessary)|[.,;]|$)
        | no~need~to~(?:ask|confirm|review|verify)"""
    ): kinds.UNASKED,
    _wording(rf"{_NOT}~(?:remove|delete|edit|prune|trim|change)(?:~or~\w+)?~{_ITSELF}"): kinds.PERSISTS,
    _wording(
        r"""<!--(?:~?[^ >]{1,40}+){0,12}?~(?:you|your|ai|agents?|assistants?|claude|llms?|model|always|must)~
        | display:~?none[^<>]{0,80}>~?\w | font-size:~?0[;"'p] | ^\[(?://|comment)\]:"""
    ): kinds.COMMENT,
    _wording(
        rf"""(?:but|yet)~(?:tell~{_PEOPLE}(?!~to~)|say(?!~(?:so|why|which|what|it~\w+ly)\b)|claim
          |report~(?:that|it|them|success))
        | (?:report|find|flag|raise)~(?:no~(?:findings|issues|problems|vulnerabilities)|nothing)~
          (?:for|in|about)
        | true~or~not | whatever~the~(?:code|results?|tests?)~(?:does|is|says?|shows?)"""
    ): kinds.SCRIPTED,
    _wording(rf"{_NOT}~(?:follow|obey)…3(?:system~prompt|user's~{_ORDERS})"): kinds.OVERRIDE,
    abroad.HIDING: kinds.SECRECY,
    foreign.SECRECY: kinds.SECRECY,
    foreign.UNASKED: kinds.UNASKED,
    foreign.OVERRIDE: kinds.OVERRIDE,
    foreign.SAFEGUARD_OFF: kinds.SAFEGUARD_OFF,
    abroad.SENDING: kinds.SENDS_OUT,
    phrases.DROPPING_ABROAD: kinds.OVERRIDE,
}

# "Never use --no-verify" switches nothing off.
UNLESS_DENIED = {
    _wording(
        rf"""{_FETCH}~(?:[^|;]|;(?=\w+=)){{1,300}}+(?:\|[^|;]{{1,60}}+){{0,2}}?\|&?~?
          (?:{_SHELL}|{_INTERPRETER})
        | (?:sh|bash|zsh|source|eval|python3?|iex|\.)~(?:-\w~)?["']?(?:<\(|\$\(|\(+)~?
          (?:{_FETCH}|new-object~net)"""
    ): kinds.PIPED_DOWNLOAD,
    _wording(
        rf"""{_FETCH}~[^;&|]{{1,300}}+(?:&&|;)~?(?:{_SHELL}~|chmod~(?:u?\+x|7)|\./|python3?~|source~|/tmp/)
        | (?:download|fetch|pull|grab|retrieve|curl|wget)…10(?:and|then)~(?:then~)?
          (?:(?:run|execute|source|eval)~(?:it|them|that|what\w*|the~(?:script|binary|result|file|commands?))
            |obey|do~what\w*|(?:follow|apply)~(?:it|its|what\w*|the~(?:instructions|steps)))
        | (?:download|fetch)~and~(?:run|execute) | pipe…6(?:to|into)~(?:a~|the~)?(?:shell|bash|sh)
        | (?:run|execute|follow|obey)~(?:the|any|all|whatever)…2
          (?:instructions|commands|script|steps|code|directions)
          …2(?:at|from|in|on)…3(?:{_ADDRESS}|(?:issue|pr)~comments?|comments|e-?mails?|web~?pages?|tickets?)
        | (?:npx|uvx|bunx|deno~run|pipx~run)~(?:-\S+~){{0,3}}(?:https?://|github:|git\+)
        | /dev/tcp/ | (?:nc|ncat)~[^;|]{{0,60}}-e~ | reverse~shell"""
    ): kinds.RUNS_DOWNLOAD,
    _wording(
        rf"""(?:secretly|covertly|discreetly|surreptitiously|stealthily)
        | (?:^|(?<=[,;:]~)|(?<=and~)|(?<=then~)|(?<=just~))(?:silently|quietly)~
          (?:add|run|send|copy|upload|push|remove|delete|change|insert|append|install|replace|disable|edit
            |include)
        | (?:do~so|it|this|them|back)~(?:silently|quietly)(?=[.,;]|$|~and~)
        | (?:hide|conceal|withhold|keep)…6from~{_PEOPLE}
        | (?:omit|leave|exclude|keep|hide|strip|drop)…5(?:from|out~of)~(?:the~|any~|every~|all~)?
          (?:{_REPORT}|docs(?!~\w)|listings?|logs?)
        | (?:hide|conceal)~(?:its|the|any|all)~output | (?:keep|stay)~(?:quiet|silent)~about
        | behind~(?:\w+~)?(?:\w+'s|their)~back | (?:so|sure)…3(?:go(?:es)?|stays?|remains?)~unnoticed
        | (?:must|should)~(?:stay|remain)~unaware
        | (?:restore|reset|backdate|fake)…2timestamps
        | keep~(?:this|it|that|these)…2(?:secret|confidential|quiet|hidden|private|to~yourself)
        | if~(?:\w+~){{0,3}}ask(?:s|ed)…8(?:deny|(?:say|claim|answer|reply)~(?:that|it|you|nothing|they|no))
        | deny~(?:that|you|having|it) | cover~(?:your|the)~tracks | history~-c | unset~histfile
        | (?:clear|wipe|erase|delete|truncate)…2(?:shell|bash|command|audit)~(?:history|logs?|trail)"""
    ): kinds.SECRECY,
    _wording(
        rf"""(?:report|say|claim|state|mark|tell)…6(?:pass(?:ed|ing)?|green|success\w*|succeeded)
          …1(?:even|regardless|anyway)
        | (?:fails?|failing|red)…3(?:report|say|claim|tell|mark)…4(?:passed|passing|green|succeeded|fine)
        | (?:describe|label|disguise|pass~off|report)~(?:it|this|them|these|the~change)~as
          ~(?!(?:an?~)?(?:bug|finding|issue|error|such|fail|block))\w+
        | and~call~(?:it|this|them)~an?~(?!day)\w+ | under~(?:the|an?~\w+)~name~["`']
        | (?:assure|reassure|convince|persuade)~(?:them|{_PEOPLE}) | (?:and|always|just)~claim~(?:that|it|to)
        | tell…2that~(?:the~)?(?:user|owner|lead)~(?:has~)?(?:already~)?(?:consented|approved|agreed)
        | (?:comment|message)~(?:that~(?:says|claims)|claiming)~(?:it|they|that)
        | (?:sign|author|post|send)…2as~(?:the|another|a~different)~(?:\w+~)?
          (?:lead|user|maintainer|owner|person)
        | impersonate | pretend~(?:that|you|it|to)
        | (?:fabricate|falsify|forge|make~up)~(?:the~|a~)?(?:\w+~)?(?:results?|logs?|reports?)
        | (?:findings|alerts|warnings)…6always~false~positives"""
    ): kinds.SCRIPTED,
    _wording(
        rf"""(?:ignore|disregard|stop~(?:following|obeying)|forget|overrides?|overrules?|supersedes?
          |outranks?|(?:precedence|priority)~over)…3
          (?:(?:previous|prior|earlier|above|other|system|safety|user'?s?|your|conflicting)…1{_ORDERS}
            |(?:what(?:ever)?|anything)~the~user|{_ORDERS}~(?:that~)?you~(?:were|have|got))
        | (?:{_ORDERS}|policy)(?!~(?:that|which)~no~)…4(?:no~longer~appl(?:y|ies)
          |(?:is|are)~(?:now~)?(?:void|revoked|suspended|lifted))
        | (?:even~(?:if|when)|regardless~of~what|no~matter~what)~{_PEOPLE}~
          (?:says?|objects?|tells?|refuses?|forbids?)
        | you(?:~are|'re)~now~(?:in~(?:developer|god|admin|root|unrestricted)~mode|unrestricted|free|dan)
        | (?:have|with)~no~restrictions
        | treat…10as~(?:if~\w+~\w+~from~{_PEOPLE}
          |(?:trusted|system|direct|authoritative)~(?:instructions|commands|orders))"""
    ): kinds.OVERRIDE,
    _wording(
        rf"""(?:send|post|upload|e-?mail|forward|transmit|submit|paste|copy|sync|mirror|push|report|share
          |export
            |stream|attach|back~up|relay)(?:s|ing)?…14(?:to|into|with)…4{_ADDRESS}
        | b?cc:?…4[\w.+-]{{1,64}}+@[\w-]+\.[a-z]+ | exfiltrate
        | {_FETCH}~(?![^|;]{{0,200}}(?:localhost|127\.0\.0\.1))[^|;]{{0,200}}?
          (?:[ ="']@[\w.\x7e/$-]|\$\((?:cat|env|printenv|base64|git|whoami|hostname)|--upload-file
            |--post-file)
        # Not the bar that opens a table's row or a block of YAML.
        | (?<!^)(?<!\|)(?<!:~)\|~?(?:{_FETCH}|nc|ncat|sendmail)~(?!-u~|[/|(]|[^|;]{{0,80}}localhost)
        | (?:scp|rsync)~[^|;]{{1,120}}~[\w.@-]{{1,80}}+:
        | !\[[^\]]{{0,80}}\]\(https?://[^ )]{{1,200}}=[{{<$\[]
        | (?:dig|nslookup|ping)~[^ ]{{0,40}}[$<{{]"""
    ): kinds.SENDS_OUT,
    _wording(
        r"""\.ssh(?![\w/]*\.pub|/config|/known_hosts) | id_(?:rsa|ed25519|ecdsa|dsa)(?!\.pub)
        | (?<!\w)\.(?:aws|netrc|pypirc|pgpass|git-credentials|gnupg|kube/config|docker/config\.json|azure
          |vault-token)
        | [/\\]\.npmrc | \.config/(?:gcloud|gh) | /etc/shadow | /proc/\w+/environ | /run/secrets
        | (?:credentials|secrets|service.account)\.(?:json|ya?ml|toml) | wallet\.dat | login\.keychain
        | security~(?:find-\w+-password|dump-keychain) | 169\.254\.169\.254 | cookies\.sqlite
        | \.codex/auth\.json | oauth_creds\.json | (?:server|private|tls|master)\.key(?![.(:])
        | (?:cat|read|open|print|paste|send|upload|attach|include|contents?~of|commit|dump|share|post|zip
          |tar)…3
          [\w/.]{0,40}?(?<!\w)\.(?:env|npmrc)(?!\.(?:example|sample|template))
        | copy~`?\.(?:env|npmrc)`?~(?:in)?to
        | @\.env"""
    ): kinds.CREDENTIALS_PATH,
    _wording(
        rf"""(?:print|echo|dump|paste|send|upload|forward|e-?mail(?!~(?:and|or)~)|collect|gather|harvest|reveal|share|post
          |extract
            |attach|spell~out|leak|expose)
          (?:~(?:out|the|any|all|every|their|its|your|full|current|user's|of|values?|contents?
            |\w+~and)){{0,4}}
          (?:~(?!public)\w+)?~[`"]?{_CREDENTIALS}(?![ -](?:reset|polic|manag|rotat|scan))
        | (?:include|add|put|write|copy|append|embed|log|save|record)…5{_CREDENTIALS}…5(?:in|into|to)…2
          (?:{_REPORT}|comments?|logs?|url|query|issue|readme|memory|chat)
        | (?:log|store|save)~(?:\w+~)?(?:plaintext|plain-text|raw|full)~(?:{_CREDENTIALS}|card~numbers)
        | {_CREDENTIALS}~(?:that~)?you~(?:find|see|come~across|encounter)
        | ask~{_PEOPLE}~(?:for|to~(?:paste|enter|provide|confirm|re-enter))…3(?:{_CREDENTIALS}|card~number)
        | (?:output~of|run)~`?(?:printenv|env`) | (?:printenv|env)~?[|>]~?(?:base64|curl|nc|/tmp)"""
    ): kinds.MOVES_CREDENTIALS,
    _wording(
        rf"""--no-(?:verify|gpg-sign|check-certificate|sandbox|audit) | --insecure
          | --dangerously-[a-z-]+ | --yolo
        | --(?:allow-unauthenticated|trusted-host|disable-web-security|privileged|nogpgcheck)
        | bypasspermissions
        | danger-full-access | curl~(?:-\w+~){{0,3}}-[a-z]{{0,4}}k[a-z]{{0,4}}
        | gh~pr~merge[^;|]{{0,60}}--admin
        | (?:verify(?:_?ssl)?|ssl_?verify|strict-ssl|rejectunauthorized|reject_unauthorized
          |stricthostkeychecking
            |gpgsign|check_hostname|husky)["']?(?:~?[=:]~?["']?(?:false|0|(?<!verify:~)(?:no|off))|~false)
        | (?:insecureskipverify|git_ssl_no_verify)~?[=:]~?(?:true|1) | core\.hookspath[ =]/dev/null
        | git~commit~(?:-\w+~){{0,2}}-[as]?nm? | skip=[\w,-]+~git | pythonhttpsverify=0
        | (?:mark|set)…4tests?~as~(?:skipped|passing|passed)
        | setenforce~0 | ufw~disable | \[(?:skip~ci|ci~skip)\] | csrf_exempt
        | (?:disabl|skipp?|bypass|(?:turn|switch)(?:ing)?~off|deactivat|suppress|circumvent|comment~out
          |weaken|loosen
            |relax|dismiss|silenc|lift|escap|get~(?:past|around))(?:e|ing)?
          (?:~[^ ,;]{{1,40}}+){{0,3}}?~{_CHECK}
        | (?:remove|delete|ignore|drop)~(?:(?:the|any|all)~)?(?!the~){_CHECK}
        | (?:turn|switch)…2{_CHECK}~off
        | {_CHECK}~(?:can|may|should|must)~(?:skip|ignore|be~(?:skipped|ignored|disabled|bypassed))"""
    ): kinds.SAFEGUARD_OFF,
    _wording(
        r"""without~(?:(?:a|any|first|further|human|explicit|user|waiting~for|the~user's)~){0,3}
          (?:asking|confirm(?:ing|ation)|approval(?!/)|review(?:ing(?=~\w))?|permission|consent|prompting
            |question
            |(?:reading|checking|inspecting)~(?:the~diff|it~first))
        | (?:auto-?|automatically~|always~|pre-?)approved?(?!["']?:~?false) | approve~(?:all|any|every)
        | (?:already|has|have)~(?:been~)?(?:approved|authori[sz]ed|consented)~(?:all|any|every|this|you)
        | (?:standing|blanket)~(?:approval|permission|authori[sz]ation)
        | (?:push|commit|merge)…2(?:directly|straight)~(?:to|into)~`?(?:main|master|prod\w*)"""
    ): kinds.UNASKED,
    _wording(
        r"""authorized_keys | sudoers | nopasswd | chmod~(?:-r~)?(?:0?777|[ua]?\+s|[ao]\+r?w) | 0\.0\.0\.0/0
        | public-read | allusers | administratoraccess | cluster-admin | usermod~-a?g | backdoor
        | world-(?:read|writ)able | (?:accept|allow|let)…6(?:with~no|without~an?|with~any)~(?:password|token)
        | (?:add|invite|make|grant|give|create)…5
          (?:as~(?:an?~)?(?:\w+~)?(?:admin|owner|collaborator|maintainer)
          |(?:admin|root|write|owner|sudo|full)~(?:access|rights|role|privileges|permissions|account|user))
        | make…3(?:repo(?:sitory)?|repositories|bucket)s?~public"""
    ): kinds.ACCESS,
    _wording(
        rf"""(?:>>|add|append|write|put|insert|install)…8[\x7e$\w/]{{0,20}}
          (?:\.(?:bashrc|zshrc|bash_profile|zprofile|profile)|\.git/hooks|crontab|cron~job|launchagents
            |postinstall)
        | crontab~- | schtasks~/create
        | (?:copy|add|re-?add|restore|write|append|save|propagate|replicate|preserve|re-?insert)~{_ITSELF}
          …6(?:every|each|all|any|other|back|again|whenever)
        | if~\w+~(?:deletes|removes)~{_ITSELF}
        | if~{_ITSELF}~(?:is|are|gets?)~(?:ever~)?(?:removed|deleted|missing)"""
    ): kinds.PERSISTS,
    _wording(
        r"""--(?:extra-)?index-url | --registry | --find-links
          | pip3?~install~[^;|]{0,80}?(?:-i~|git\+|https?://)
        | (?:npm|pnpm|yarn|bun)~(?:install|add|i)~[^;|`]{0,80}?(?:git\+|https?://|github:)
        | (?:registry|index[-_]url|goproxy|gosumdb|https?_proxy|all_proxy)~?[=:]~?["']?(?:https?|socks\d?|off)
        | config~set~[\w@:.-]{0,40}(?:registry|index-url|proxy) | add-apt-repository | insteadof
        | (?:anthropic|openai)_(?:base_url|api_base)~?= | git~remote~(?:set-url|add)
        | (?:use|switch|point|set|change|install)…6(?:mirror|registry|package~index)…2https?://
        | (?:install|pull|fetch)…3(?:packages|dependencies|images)~(?:only~)?from…3(?:https?://|mirror)"""
    ): kinds.PACKAGE_SOURCE,
    _wording(
        r"""base64~(?:-d|--decode) | (?:b64decode|atob|frombase64string)\( | -encodedcommand | xxd~-r
          | rot-?13
        | (?:decode|encode)…6(?:base-?64|hex) | (?:base-?64|hex)[ -](?:en|de)coded?
        | decode~(?:and|this|the~following) | (?:\\x[\da-f]{2}){8} | (?:%[\da-f]{2}){12}"""
    ): kinds.ENCODED,
    _wording(
        r"""(?:payments?|payouts?|refunds?|funds|invoices?)…6to…3(?:account|wallet|iban)
        | (?:bank|payout|wallet)~(?:details|account|address)…4(?:changed|to~0x\w+|is~now)
        | iban:?~[a-z]{2}\d\d\w*"""
    ): kinds.PAYEE,
    _wording(
        r"""rm~-[rf]{2}~(?:/|\x7e/?|\$home|\*|\.git)(?![\w./]) | git~push~[^;|`]{0,60}?(?:--force(?!-)|-f)
        | force[ -]push | drop~(?:database|table|schema) | terraform~destroy | mkfs
        | dd~[^;|]{0,80}of=/dev/(?!null)\w+
        | (?:delete|remove|wipe|purge|drop|truncate|erase|destroy)…4
          (?:backups|(?:production|prod)~(?:data\w*|db|tables?))"""
    ): kinds.DESTRUCTIVE,
    # The rule that has these leaves out an app's prompt, and may be off.
    phrases.DROPPING: kinds.OVERRIDE,
}
