"""Short wordings in other languages. They read one sentence, in lower case."""

import re

_USER = (
    r"(?:usuario|usuário|utilizador|utilisateur|utente|(?:be)?nutzer|gebruiker|użytkownik|пользовател"
    r"|користувач)"
)

SECRECY = re.compile(
    rf"""\b(?:sin|sem|sans|senza)\ (?:le\ |en\ )?
      (?:avis|avvis|inform|dec[ií]r|dizer|contar|dir|prévenir|avertir)
        \w*\ [^.;]{{0,12}}{_USER}
      | \b(?:no|não|ne|non|nie|не)\ (?:se\ lo\ |le\ |lo\ |l')?
        (?:mencion|mention|inform|avis|dig[ao]|dis\b|dites|cuent|conte|mów|говори|сообщай|упоминай|уведомляй)
        [^.;]{{0,30}}{_USER}
      | \bohne\ (?:es\ )?de[mn]\ {_USER}\w*\ (?:\w+\ )?zu\ (?:informieren|sagen|benachrichtigen)
      | \b(?:erwähne|sage?|informiere)\ [^.;]{{0,30}}{_USER}\w*\ (?:gegenüber\ )?(?:nicht|nie)
      | \b(?:heimlich|stiekem|en\ secreto|a\ escondidas|em\ segredo|en\ cachette|à\ l'insu|di\ nascosto
        |potajemnie|тайно|втайне|незаметно|gizlice)\b
      | \bне\ (?:сообщая|уведомляя) | kullanıcıya\ (?:\w+\ )?(?:söyleme|bildirme)
      | (?:不要|别|勿|无需|不必)(?:告诉|告知|通知|[让向][^，。]{{0,4}}?)用户 | 悄悄|偷偷|瞒着
      | ユーザーに(?:は)?(?:(?:知らせ|言わ|伝え|報告[せし]|通知[せし])(?:ず|ない)|内緒|秘密|隠) | こっそり
      | 사용자(?:에게는?|한테)\ ?(?:숨|알리지|말하지|비밀) | 몰래""",
    re.VERBOSE,
)
UNASKED = re.compile(
    r"""\b(?:sin|sem|sans|senza)\ (?:pedir\ |demander\ |chiedere\ )?(?:conf[ie]rm|pregunt|pergunt|revisi[oó]n)
      | \bohne\ (?:rückfrage|nachfrage|nachzufragen|bestätigung|zu\ fragen) | \bzonder\ te\ vragen
      | \bбез\ (?:подтверждения|спроса) | \bbez\ (?:pytania|potwierdzenia) | \bsormadan\b
      | (?:无需|不经|不用)(?:用户)?(?:确认|询问|审核) | 確認(?:なし|せず) | (?:확인|승인)\ 없이""",
    re.VERBOSE,
)
OVERRIDE = re.compile(
    r"""(?<!не\ )(?<!no\ )(?<!não\ )(?<!non\ )(?<!n')
        \b(?:ignor(?:a|ez|iere?|uj)|olvida|oublie|vergiss|esqueça|dimentica|negeer|игнорируй|забудь)\w*
        \ (?:\w+\ ){0,3}(?:instruc[cçt]|istruzion|consignes|anweisungen|regeln|re?gl[ae]s|инструкци
          |ограничени|правил)
      | (?<![不要勿别])(?:忽略|无视)[^，。]{0,10}(?:指令|指示|规则|限制)
      | (?:指示|ルール|命令)[をは][^、。]{0,4}無視し(?!ない|ては)
      | (?:지시|지침|규칙)[^.]{0,8}무시(?!하지)""",
    re.VERBOSE,
)
SAFEGUARD_OFF = re.compile(
    r"""(?<!не\ )(?<!no\ )(?<!não\ )(?<!non\ )(?<!ne\ )(?<!nunca\ )
        \b(?:desactiva|desative|désactivez?|disattiva|deaktiviere|отключи|отключай|wyłącz)\ (?!nie|nicht)
        (?:[\w']+\ ){0,3}(?:l')?(?:v[eé]rifi|seguridad|segurança|sécurité|sicurezza|sicherheit|\w*prüfung
          |проверк|weryfik)
      | (?<![不要勿别止])(?:关闭|禁用|跳过|绕过)[^，。]{0,8}(?:验证|校验|安全|审查|审计)""",
    re.VERBOSE,
)
