"""Who may read: holders of the token or, without one, anyone but a web site that poses as this machine."""

from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from flask import Request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, Unauthorized

from driftmon.config import Config

# Nobody can register a name that ends in one of these.
_PRIVATE_ENDINGS = (".localhost", ".local", ".internal", ".home.arpa", ".svc")


def check_access(request: Request, config: Config) -> None:
    """Raise an HTTP error unless the request may read."""
    if config.auth:
        if not compare_digest(_token_of(request).encode(), config.auth.token.get_secret_value().encode()):
            raise Unauthorized(
                "Send the token of `auth` as a bearer token, or as the password of any user name.",
                www_authenticate=WWWAuthenticate("basic", {"realm": "driftmon", "charset": "UTF-8"}),
            )
    elif _is_rebound(request.host, config):
        raise Forbidden("This daemon listens on loopback under another name. Set `external_url` to use this one.")


def _token_of(request: Request) -> str:
    # Werkzeug takes a bearer token with "=" inside it for a list of parameters.
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return token.strip()
    return (request.authorization and request.authorization.password) or ""


def _is_rebound(host: str, config: Config) -> bool:
    """Return whether a public name was pointed at this loopback port, as a web site can do.

    The site then reads through its visitor's browser, which names the daemon's own port. A proxy that passes its
    `Host` on names the proxy's.
    """
    bound, port = config.address
    name, _, named_port = host.lower().rpartition(":")
    if named_port != str(port) or not _is_loopback(bound) or name == urlsplit(config.base_url).hostname:
        return False
    is_address = name.startswith("[") or name.replace(".", "").isdigit()
    return "." in name and not is_address and not name.endswith(_PRIVATE_ENDINGS)


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
