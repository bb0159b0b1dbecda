"""Telling secrets and personal data from other names and values, so that none is stored or shown unasked."""

import re
from functools import lru_cache

# Stands for every value that is private.
HIDDEN_LABEL = "(hidden)"

# Names are matched as `words_of` gives them.
_PASSWORD = r"\w*pass ?(word|wd|wort|phrase|code)s?\d*|pwd?|(db|user|admin|smtp) pass|mot de passe|contraseña|senha"
_SECRET_NAME = re.compile(
    rf"(^| )({_PASSWORD}|secrets?|credentials?|authori[sz]ation|auth header|cookies?|jwt|bearer"
    r"|otp|pin|cvv|cvc|dsn|connection string|session ?id|(?<!per )(?<!first )token"
    r"|(api|access|account|app|auth|client|encryption|licen[cs]e|master|private|refresh|secret|session|signing|ssh)"
    r" ?(keys?|token))"
    r"( (answer|confirm\w*|hash|header|value|id|plain|raw|\d+))?$"
)
# A record whose fields are secrets, whatever they are called.
_SECRET_RECORD = re.compile(rf"(^| )({_PASSWORD}|secrets?|credentials?|cookies|api ?keys?)$")
# Such a name may be that of a musical key or an exam's result, so the values decide.
_SUSPECT_NAME = re.compile(rf"(^| )({_PASSWORD}|pass|auth|(api)?keys?|secrets?|session|signature|tokens?)( |$)")
# A name such as has_password or token_type, or a survey's question, speaks of a secret without holding one.
_SPEAKS_OF = re.compile(
    r"^(has|had|is|was|use[sd]?|needs?|accepts?|forgot|how|do|did|what|max|min|num|total|stop) "
    r"|(^| )(algorithm|count|kind|length|method|mode|provider|scheme|status|type|version)$"
)
_MOST_WORDS = 4
# Commits, digests and the ids of runs look like keys, and 1.2.3.4 like an address. A cause should name them.
_RELEASE_NAME = re.compile(
    r"(^| )(commit|sha\d*|digest|revision|rev|version|build|release|model|image|deploy\w*|run|browser|firmware)( |$)"
)

_PRIVATE_PART = re.compile(
    # An e-mail address, also inside a URL.
    r"(?i:[\w.+'-](@|%40)[\w-]+(\.[\w-]+)*\.(?!(png|jpe?g|gif|svg|webp)\b)[^\W\d_]{2,}\b)"
    # The value of an Authorization header, and a password in a URL.
    r"|(?i:\b(bearer|basic|token|digest|negotiate|apikey) (?=\S*(\d|=|(?-i:[a-z][A-Z])))[\w.~+/=-]{8,}|\bbearer \S{14})"
    r"|://[^\s/:@]*:[^\s/@]+@"
    # A secret in a query, a cookie, a document, a header or a command.
    r"|(?i:(pass|token|sig(nature)?|session(id)?|auth)(=|\"\s*:\s*\")[^\s&;\"]{4}|key(=|\"\s*:\s*\")[^\s&;\"]{8})"
    r"|(?i:((password|passwd|pwd|secret|api.?key|authorization)['\"]?\s*[:=]\s*|--password )[^\s&;]{4})"
    # Keys that announce themselves: Stripe, OpenAI, GitHub, GitLab, Hugging Face, Slack, AWS, Google, JWT and PEM.
    r"|\b([srp]k_(live|test)_|sk-(?=\S*\d)\S{12}|whsec_|gh[pousr]_\w{12}|github_pat_|glpat-|hf_[A-Za-z]{30}|xox[a-z]-)"
    r"|hooks\.slack\.com/\w+/|\b(A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30}|eyJ[\w-]{8,}\.)|-----BEGIN|^\$(2[aby]|argon2\w+)\$"
)
# A telephone number, international or North American, and a US social security number.
_PERSONAL_NUMBER = re.compile(r"\+\d[\d ()-]{8,}|\(?\d{3}\)?[ .-]\d{3}[.-]\d{4}|\d{3}-\d\d-\d{4}")
_CARD_NUMBER = re.compile(r"[3-6]([ -]?\d){14,15}")
_IP_ADDRESS = re.compile(r"\d{1,3}(\.\d{1,3}){3}(:\d+)?|(?i:(?=.*::|(.*:){7})[\da-f]{1,4}(:[\da-f]{0,4}){2,7})")
# One word, with a digit beside a letter or with a sign that labels seldom have.
_LIKE_A_PASSWORD = re.compile(r"(?=\S*([A-Za-z]\d|\d[A-Za-z]|[!#$%&*=@^]))\S{7,}")
_LONG_WORD = re.compile(r"[A-Za-z0-9+]{16,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")
_HEXADECIMAL = re.compile(r"(?i)(?=.*\d[a-f])(?=.*[a-f]\d)[\da-f-]+")
_LETTER_THEN_DIGIT = re.compile(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])")
_WORD_OR_NUMBER = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
# A word that passes between letters and digits so often was drawn at random.
_TURNS_OF_A_KEY = 4
# So was one whose parts are this short on average. Those of IndexOutOfBounds have four letters.
_PART_OF_A_KEY = 2.7
_LONGEST_READ = 2000


@lru_cache(maxsize=4096)
def words_of(name: str) -> str:
    """Return a name as lower-case words. Both userID and user_id come to "user id", so that one pattern serves."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def names_a_secret(column: str) -> bool:
    """Tell whether a column's name says that it holds passwords, keys or the like.

    >>> [names_a_secret(name) for name in ("X-Api-Key", "user.passwordHash", "prompt_tokens", "password_length")]
    [True, True, False, False]
    """
    *records, field = map(words_of, column.split("."))
    if _only_speaks_of_secrets(column):
        return False
    is_in_secret_record = any(map(_SECRET_RECORD.search, records))
    return is_in_secret_record or (len(field.split()) <= _MOST_WORDS and bool(_SECRET_NAME.search(field)))


def has_private_key(column: str) -> bool:
    """Tell whether a nested field is named by a private value, as in a map from e-mail address to quota."""
    record, _, key = column.partition(".")
    return is_private(key, record)


@lru_cache(maxsize=65536)
def is_private(value: str, column: str = "") -> bool:
    """Tell whether a value holds an address, a personal number or a credential, or looks like a key.

    >>> [is_private(value) for value in ("Sales <eu@example.com>", "Bearer a1b2c3d4e5", "Basic plan", "react@18.2")]
    [True, True, False, False]
    """
    if len(value) > _LONGEST_READ or _PRIVATE_PART.search(value):
        return True
    if _PERSONAL_NUMBER.fullmatch(value) or _is_card_number(value):
        return True
    words = words_of(column)
    if _SUSPECT_NAME.search(words) and _LIKE_A_PASSWORD.fullmatch(value) and not _only_speaks_of_secrets(column):
        return True
    is_key_or_address = any(map(_is_random, _LONG_WORD.findall(value))) or bool(_IP_ADDRESS.fullmatch(value))
    return is_key_or_address and not _RELEASE_NAME.search(words)


def _only_speaks_of_secrets(column: str) -> bool:
    return column.endswith("?") or bool(_SPEAKS_OF.search(words_of(column.rpartition(".")[2])))


def _is_random(word: str) -> bool:
    if _HEXADECIMAL.fullmatch(word) or len(_LETTER_THEN_DIGIT.findall(word)) >= _TURNS_OF_A_KEY:
        return True
    return len(word) < _PART_OF_A_KEY * len(_WORD_OR_NUMBER.findall(word))


def _is_card_number(value: str) -> bool:
    """Tell whether a value has the length and the check digit (Luhn's) of a payment card's number."""
    if not _CARD_NUMBER.fullmatch(value):
        return False
    digits = [int(digit) for digit in reversed(value) if digit.isdigit()]
    doubled = sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return (sum(digits[::2]) + doubled) % 10 == 0
