"""URLs that may hold secrets: putting credentials in, taking them out, and showing the rest.

People paste passwords unencoded and mistype what is around them, so nothing here needs a URL to parse.
"""

import re
from urllib.parse import quote, unquote

from gecko_core.errors import HIDDEN, redact

CAMERA_SCHEMES = ("rtsp", "rtsps", "http", "https")
USERNAME, PASSWORD = "{username}", "{password}"
"""These stand for a Secret's values in the URL of a camera that wants its login there."""

# The API server applies these two patterns as well, so they keep to what RE2 has.
LOGIN = "(?s)^[A-Za-z][A-Za-z0-9]*://[^/:]*(:.*)?@"
"""The last "@" ends the user name and password."""
AT_SIGN_IN_PATH = "(?s)^[A-Za-z][A-Za-z0-9]*://({})".format(
    "|".join(
        (
            r"\[[0-9A-Fa-f:.]+\](:[0-9]{1,5})?/",
            "([^/:@]*[.][^/:@]*|localhost):[0-9]{1,5}/",
            "[^/:@]+:([0-9]?554|[0-9]?443|80|322|8[0-9]{3})/",
            "[^/:@]+:[0-9]{1,5}/([^@]*[?&][A-Za-z_]+=[^@]*@[^@/]*|.*@[^@/.:]*)$",
        )
    )
)
"""In `a:1/b@c`, 1/b may be a password. It is a port and a path if the rest makes that likelier."""

_ORIGIN = re.compile(r"([\w.-]+|\[[\w:.%]+])(:\d{1,5})?(?=[/?#]|$)")
_MISTYPED = re.compile(
    r"""[^/]*?(rtsps?|https?)\W*(:|//|\\\\)  # a scheme, with a slip before or after it
    | (//|(?![./]))[^/]*:.*@(?![^/]*\.(mp4|mkv|mov|avi|ts|dav|h?26[45])$)  # a login, with no scheme""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def scheme(url: str) -> str:
    """The scheme in lower case, or "" for a path."""
    match = re.match(r"([A-Za-z]\w*)://", url)
    return match[1].lower() if match else ""


def is_mistyped(url: str) -> bool:
    """Whether text is meant as a camera's address, though it does not start as one does."""
    if scheme(url):
        return scheme(url) in CAMERA_SCHEMES and url.partition("://")[2].startswith("/")
    return bool(_MISTYPED.match(url))


def with_credentials(url: str, username: str, password: str) -> str:
    for placeholder, value in (USERNAME, username), (PASSWORD, password):
        url = url.replace(placeholder, quote(value, safe="!$'()*,/:@"))  # some cameras never decode
    return url.replace("://", f"://{quote(username, safe='')}:{quote(password, safe='')}@", 1)


def split_credentials(url: str) -> tuple[str, tuple[str, str] | None]:
    """The URL without its user name and password, and those two, decoded."""
    if not re.match(LOGIN, url) or re.match(AT_SIGN_IN_PATH, url):
        return url, None
    start, _, rest = url.partition("://")
    login, _, rest = rest.rpartition("@")
    username, _, password = login.partition(":")
    return f"{start}://{rest}", (unquote(username), unquote(password))


def printable(url: str) -> str:
    """Scheme, host and port alone: some cameras take their token in the path or the query."""
    start, rest = url.split("://", 1) if scheme(url) else ("", url)
    login, _, after_login = rest.rpartition("@")
    has_login = (":" in login or re.match(LOGIN, url)) and not re.match(AT_SIGN_IN_PATH, url)
    found = _ORIGIN.match(after_login if has_login else rest)
    origin = found[0] if found else HIDDEN
    if start:
        return f"{start}://{origin}"
    return f"{HIDDEN}@{origin}" if has_login else redact(url)
