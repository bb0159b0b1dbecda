"""Telling secrets and personal addresses from other names and values, so that none is stored or shown unasked."""

import re
from functools import lru_cache

# Stands for every value that is private.
HIDDEN_LABEL = "(hidden)"
# Why a column is left out.
HOLDS_SECRETS = "its name says that it holds secrets"

_SECRET_NAME = re.compile(
    r"(^| )(pass ?(word|wd|phrase|code)s?|pwd?|secrets?|credentials?|authori[sz]ation|auth header|cookies?|jwt|bearer"
    r"|otp|cvv|cvc|dsn|connection string|session ?id|(?<!per )(?<!first )token"
    r"|(api|access|account|app|auth|client|encryption|licen[cs]e|master|private|secret|session|signing|ssh)"
    r" ?(keys?|token))"
    r"( (hash|header|value|id|plain|raw|\d+))?$"
)
# A name such as has_password, or a survey's question, speaks of a secret without holding one.
_ASKS = re.compile(r"^(has|had|is|was|use[sd]?|needs?|accepts?|forgot|how|do|did|what) ")
_MOST_WORDS = 4
# Git commits, image digests and the ids of runs look like keys, and are what a team most wants named in a cause.
_RELEASE_NAME = re.compile(
    r"(^| )(commit|sha\d*|digest|revision|rev|version|build|release|model|image|deploy\w*|run)( |$)"
)
_PRIVATE_VALUE = re.compile(
    # An e-mail address, also inside a URL.
    r"(?i:[\w.+'-](@|%40)[\w-]+(\.[\w-]+)*\.(?!(png|jpe?g|gif|svg|webp)\b)[^\W\d_]{2,}\b)"
    # The value of an Authorization header, a password in a URL, and a secret in a query, a cookie or a document.
    r"|(?i:\b(bearer|basic|token|digest|negotiate|apikey) (?=\S*(\d|=|(?-i:[a-z][A-Z])))[\w.~+/=-]{8,})"
    r"|://[^\s/:@]*:[^\s/@]+@"
    r"|(?i:(pass(word|wd)?|pwd|secret|token|key|sig(nature)?|session(id)?|auth)(=|\"\s*:\s*\")[^\s&;\"]{4,})"
    # Keys that announce themselves: Stripe, OpenAI, GitHub, GitLab, Hugging Face, Slack, AWS, Google, JWT and PEM.
    r"|\b([srp]k_(live|test)_|sk-(?=\S*\d)\S{12}|whsec_|gh[pousr]_\w{12}|github_pat_|glpat-|hf_[A-Za-z]{30}|xox[a-z]-)"
    r"|\b(A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30}|eyJ[\w-]{8,}\.)|-----BEGIN|^\$(2[aby]|argon2\w+)\$"
)
_LONG_WORD = re.compile(r"[A-Za-z0-9+]{16,}")
_LETTER_THEN_DIGIT = re.compile(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])")
# A word that passes between letters and digits so often was drawn at random.
_TURNS_OF_A_KEY = 4
_LONGEST_READ = 2000


def words_of(name: str) -> str:
    """Return a name as lower-case words. Both userID and user_id come to "user id", so that one pattern serves."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def names_a_secret(column: str) -> bool:
    """Tell whether a column's name says that it holds passwords, keys or the like.

    >>> [names_a_secret(name) for name in ("X-Api-Key", "user.passwordHash", "prompt_tokens", "password_length")]
    [True, True, False, False]
    """
    words = words_of(column.rpartition(".")[2])
    is_question = column.endswith("?") or len(words.split()) > _MOST_WORDS or _ASKS.match(words)
    return not is_question and bool(_SECRET_NAME.search(words))


@lru_cache(maxsize=65536)
def is_private(value: str, column: str = "") -> bool:
    """Tell whether a value holds an e-mail address or a credential, or looks like a key.

    >>> [is_private(value) for value in ("Sales <eu@example.com>", "Bearer a1b2c3d4e5", "Basic plan", "react@18.2")]
    [True, True, False, False]
    """
    if len(value) > _LONGEST_READ or _PRIVATE_VALUE.search(value):
        return True
    is_random = any(len(_LETTER_THEN_DIGIT.findall(word)) >= _TURNS_OF_A_KEY for word in _LONG_WORD.findall(value))
    return is_random and not _RELEASE_NAME.search(words_of(column))
