"""Passwords, keys and card numbers, which memory never keeps."""

import re

from wellread.memory.reading.patterns import pattern, plain

MASK = "[secret]"

_NAMED = pattern(
    r"""(?:\b(?:pass(?:word|code|phrase|wd)|pwd|pin(?: code| number)?|cvv|cvc|token|secret(?: key)?|ssn
    |(?:api|access|private|licen[cs]e|ssh|recovery)[ _-]?key|(?:security|verification|door|alarm
    |recovery) code|(?:seed|recovery) phrase|(?:social security|passport|(?:credit |debit )?card) number)
    (?: (?:for|to|on|at|of)(?: [\w.'-]{1,30}){1,4}?)?(?:(?: is| was|'s)(?: now| still)?:? | ?[:=] ?)
    |(?:密码|口令|密钥|秘钥|私钥|验证码|令牌|身份证号码?|卡号|api ?key|token) ?(?:是|为|改成了?|改为
    |[:：=]) ?[:：]?|\b(?:changed|set|reset) my (?:[\w-]{1,20} )?(?:password|passcode|pin) to )
    (?P<value>[^\s，。；？]{1,500}(?: [0-9]{2,6}){0,5})"""
)
# What follows "my password is" when it is a complaint or a question.
_NOT_A_VALUE = pattern(
    r"""(?:not|no|too|a|an|the|my|in|on|for|about|expir\w+|wrong|incorrect|invalid|weak|strong|locked|lost|due
    |\w+(?:ed|ing|ly|able)|stolen|compromised|required|needed|being|going|what|reset|changed|missing|valid
    |still)\b[.,?!]?$|什么|多少|啥|几|不是|否|错|哪"""
)
_NO_WORD = re.compile(r"[0-9_@#$%^&*+=/!]|[a-z][A-Z]|[A-Za-z]-[A-Z]|[A-Za-z]{16}")
# A secret that is made of ordinary words is known only by being plainly announced.
_IN_WORDS = pattern(
    r"(?:\b(?:my|our|the) (?:[\w-]+ )?(?:pass\w+|\w+ phrase)\b|密码|口令|pass\w+ ?[:=]).{0,40}$"
)
_REST_OF_CLAUSE = re.compile(r"[^.,?\n，。？]{1,300}")
_SHAPED = re.compile(
    r"""(?<![\w-])(?:(?:sk|pk|rk)[-_][\w-]{16,}|(?:gh[pousr]|github_pat|hf)_\w{20,}|glpat-[\w-]{16,}
    |xox[a-z]-[\w-]{10,}|A[KS]IA[0-9A-Z]{16}|AIza[\w-]{30,}|eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]*
    |\d{3}-\d\d-\d{4}\b)
    |-----BEGIN\ [A-Z\ ]{0,20}PRIVATE\ KEY-----[\s\S]*?(?:-----END\ [A-Z\ ]{0,20}PRIVATE\ KEY-----|\Z)""",
    re.VERBOSE | re.ASCII,
)
_CARD = re.compile(r"(?<![\d.-])[3-6]\d{3}(?:[ -]?\d){11,12}(?!\d)")


def mask_secrets(text: str) -> str:
    """The text with `MASK` in place of each secret."""
    text = _CARD.sub(lambda match: MASK if _is_card(match[0]) else match[0], _SHAPED.sub(MASK, text))
    pieces, done = [], 0
    for match in _NAMED.finditer(plain(text)):
        if match.start() >= done and (end := _secret_end(match)):
            pieces += [text[done : match.start("value")], MASK]
            done = end
    return "".join(pieces) + text[done:]


def _secret_end(match: re.Match[str]) -> int | None:
    """Where the secret ends, or None if the words only talk about one: "my token is revoked"."""
    text, start, value = match.string, match.start("value"), match["value"].rstrip(".,?")
    if value.startswith(MASK) or _NOT_A_VALUE.match(value):
        return None
    if len(value) > 2 and _NO_WORD.search(value):
        return start + len(value)
    rest = _REST_OF_CLAUSE.match(text, start)
    told = _IN_WORDS.search(text, max(0, match.start() - 30), start)
    return rest.end() if told and rest and value.isascii() and not text.startswith("?", rest.end()) else None


def _is_card(number: str) -> bool:
    """Luhn's check."""
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
