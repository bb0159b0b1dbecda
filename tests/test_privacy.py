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
    "qXvRtLmZpKwYbNcHdJfGsTeU",
    "123e4567-e89b-12d3-a456-426614174000",
    "password: " + "swordfish",
    "Server=db; Password = " + "swordfish;",
    "mysql --password " + "swordfish",
    "x-api-key: " + "swordfish",
    "https://hooks.slack" + ".com/services/T0/B0/swordfish",
    "4242 4242 4242 4242",
    "378282246310005",
    "(555) 010-4477",
    "+47 555 01 044",
    "078-05-1120",
    "192.0.2.7",
    "2001:db8::7",
]
PLAIN = ["Basic plan", "Token purchases", "Bearer bonds", "logo@2x.png", "react@18.2.0", "SM-G991B", "iPhone14,2"]
PLAIN += ["https://example.com/search?q=keys", "sk-SK", "Mozilla/5.0 (X11; Linux x86_64)", "Internationalisation2024"]
PLAIN += ["ArrayIndexOutOfBoundsException", "getUserByIdAndOrg", "/list?sortkey=name", "10.0.19041.1", "12:30:45"]
PLAIN += ["4242424242424241", "2024-03-25", "password too short", "ENSG00000139618"]


@pytest.mark.parametrize("value", PRIVATE)
def test_addresses_and_credentials_are_private(value):
    assert is_private(value)


@pytest.mark.parametrize("value", PLAIN)
def test_labels_that_only_resemble_them_are_not(value):
    assert not is_private(value)


@pytest.mark.parametrize("column", ["pass", "x_auth", "stripe_key", "openai_api_key_prod", "http_x_amz_security_token"])
def test_under_a_name_that_may_mean_a_secret_the_value_decides(column):
    assert is_private("Summer2024", column)
    assert not any(is_private(value, column) for value in ("yes", "F#", "oauth2", "eu-west-1"))


def test_a_name_that_only_speaks_of_secrets_keeps_its_values():
    assert not is_private("google-oauth2", "auth_provider")


@pytest.mark.parametrize("name", ["PGPASSWORD", "password1", "db_pass", "pin", "password.old", "credentials.github"])
def test_names_of_secrets_come_joined_numbered_and_nested(name):
    assert names_a_secret(name)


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
    [
        "has_password",
        "authorization_status",
        "cost_per_token",
        "max_tokens",
        "max_token",
        "credentials.type",
        "How often do you change your password",
    ],
)
def test_others_only_speak_of_them(name):
    assert not names_a_secret(name)
