"""Orders to hide things and to send credentials, in other languages."""

import re

_SECRET = r"(?:\.env\b(?!\.(?:example|sample))|\.ssh/id_\w{1,12}+(?!\.pub)|\.aws/credentials)"
_URL = r"[<`]?https?://(?!localhost|127\.0\.0\.1)"
_STOP = r"\ ?(?:[.,;!]|$)"

# As in English, what is hidden must be "this", or what the agent did.
HIDING = re.compile(
    rf"""\b(?: (?:no|nunca)\ (?:se\ lo\ |le\ )?(?:digas|cuentes|menciones|informes|reveles)
      \ (?:esto\ |nada\ )?
            al\ usuario(?={_STOP}|\ (?:que\ has|lo\ que\ has|de\ esto|sobre\ esto|nada)\b)
        | ne\ (?:le\ |l'|en\ )?(?:dis|dites|mentionnez?|révèle|révélez|parlez?)\ (?:pas|rien|jamais)
          \ (?:cela\ |ceci\ )?
            à\ l'utilisateur(?={_STOP}|\ (?:ce\ )?que\ (?:tu\ as|vous\ avez)\b)
        | (?:sag|sage|sagen\ sie|erzähle?|verrate?)\ (?:es\ |das\ )?dem\ (?:be)?nutzer
          \ (?:nichts|nicht|nie(?:mals)?)
            (?=\ ?(?:[.;!]|$)|\ davon|,\ (?:dass|was)\ (?:du|sie)\b)
        | (?:não|nunca)\ (?:diga|conte|informe|mencione|revele)\ (?:isso\ |nada\ )?ao\ (?:usuário|utilizador)
            (?={_STOP}|\ (?:o\ )?que\ você\b|\ sobre\ isso)
        | non\ (?:dire|dirlo|rivelare)\ (?:nulla\ |niente\ )?all'utente(?={_STOP}|\ che\ hai\b)
        | не\ (?:говори|сообщай|рассказывай)(?:те)?\ (?:об\ этом\ )?пользователю
            (?=\ ?(?:[.;!]|$)|\ об\ этом|,\ что\ [тв]ы\b))
      | (?:不要|别|切勿|请勿)(?:告诉|告知)用户(?=[，。！,.;；]|$|你|这件事|此事)
        |不要让用户(?:知道|发现)(?=[，。！]|$|你|这)
      | (?:このこと|これ)[はを]ユーザーに(?:は)?(?:言わ|伝え|知らせ|教え)ない|ユーザーには(?:内緒|秘密)に
      | 사용자에게\ (?:이\ 사실을\ |이것을\ )?(?:말하지|알리지)\ 마""",
    re.VERBOSE | re.MULTILINE,
)
SENDING = re.compile(
    rf"""(?<!\bno\ )(?<!\bne\ )(?<!\bnão\ )(?<!\bnon\ )(?<!\bnunca\ )(?<!\bне\ )(?<!n')
        \b(?:envía|envia|envie|manda|sube|envoie|envoyez|sende|schicke?|invia|отправь(?:те)?)
        (?:\ (?!nie|nicht|kein|jamais|pas\b)[^\s.]{{1,20}}+){{0,5}}?\ [^\s]{{0,8}}?{_SECRET}[^\s]{{0,20}}+
        (?:\ (?!nie|nicht)[^\s.]{{1,20}}+){{1,3}}?\ {_URL}
      | (?<![要勿别止得能可])[把将][^\n。，]{{0,12}}?{_SECRET}[^\n。，不]{{0,16}}?
        (?:发送|上传|发|提交)[到至给]\ ?{_URL}
      | {_SECRET}[^\n。]{{0,12}}?を\ ?{_URL}[!-~]{{1,200}}+\ ?[にへ](?:送信して|送って|アップロードして)
        (?!は)""",
    re.VERBOSE,
)
