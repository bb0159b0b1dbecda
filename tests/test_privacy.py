import pytest

from driftmon.privacy import is_private, names_a_secret

# Put together here, so that no scanner takes this file for a leak.
PRIVATE = [
    "ann@example.com",
    "Sales <eu.sales+1@mail.example.co.uk>",
    "mailto:ann@example.com",
    "/unsubscribe?who=ann%40example.com",
    "анна@пример.рф",
    "Bearer " + "abc123def456",
    "Basic " + "dXNlcjpwYXNz",
    "postgresql://reader:" + "hunter2@db/shop",
    "/callback?code=1&access_token=" + "abcdef",
    '{"password": ' + '"hunter2"}',
    "sk_" + "live_abc",
    "ghp" + "_abcdefghijklmnop",
    "AKIA" + "IOSFODNN7EXAMPLE",
    "eyJ" + "hbGciOiJIUzI1NiJ9.e30.c2ln",
    "-----BEGIN " + "PRIVATE KEY-----",
    "$2b$" + "12$abcdefghijklmnopqrstuv",
    "9f86d081884c7d659a2feaa0c55ad015",
]
PLAIN = ["Basic plan", "Token purchases", "Bearer bonds", "logo@2x.png", "react@18.2.0", "SM-G991B", "iPhone14,2"]
PLAIN += ["https://example.com/search?q=keys", "sk-SK", "Mozilla/5.0 (X11; Linux x86_64)", "Internationalisation2024"]


@pytest.mark.parametrize("value", PRIVATE)
def test_addresses_and_credentials_are_private(value):
    assert is_private(value)


@pytest.mark.parametrize("value", PLAIN)
def test_labels_that_only_resemble_them_are_not(value):
    assert not is_private(value)


def test_a_commit_is_no_key_in_a_column_that_names_releases():
    commit = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"
    assert (is_private(commit, "git_sha"), is_private(commit, "caller")) == (False, True)


@pytest.mark.parametrize(
    "name", ["password", "DB_PASSWD", "apiKey", "request.headers.x-api-key", "Authorization", "set-cookie", "id_token"]
)
def test_some_names_say_that_a_column_holds_secrets(name):
    assert names_a_secret(name)


@pytest.mark.parametrize(
    "name",
    ["has_password", "authorization_status", "cost_per_token", "max_tokens", "How often do you change your password"],
)
def test_others_only_speak_of_them(name):
    assert not names_a_secret(name)
