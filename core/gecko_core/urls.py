"""URLs that may hold secrets: putting credentials in, taking them out, and showing the rest."""

import re
from urllib.parse import quote, unquote

# The last "@" ends the credentials, as people paste passwords unencoded.
_WITH_CREDENTIALS = re.compile(
    r"(?P<scheme>\w+://)(?P<user>[^:/]*)(?::(?P<password>.*))?@(?P<rest>.*)"
)
_ORIGIN = re.compile(r"\w+://[^/?#]*")


def scheme(url: str) -> str:
    """The scheme in lower case, or "" for a path."""
    match = re.match(r"([A-Za-z]\w*)://", url)
    return match[1].lower() if match else ""


def with_credentials(url: str, username: str, password: str) -> str:
    return url.replace("://", f"://{quote(username, safe='')}:{quote(password, safe='')}@", 1)


def split_credentials(url: str) -> tuple[str, tuple[str, str] | None]:
    """The URL without its user name and password, and those two, decoded."""
    match = _WITH_CREDENTIALS.fullmatch(url)
    if not match or re.match(r"\d+/", match["password"] or ""):  # a port, and "@" in the path
        return url, None
    credentials = unquote(match["user"]), unquote(match["password"] or "")
    return match["scheme"] + match["rest"], credentials


def printable(url: str) -> str:
    """Scheme, host and port alone: some cameras take their token in the path or the query."""
    match = _ORIGIN.match(split_credentials(url)[0])
    return match[0] if match else url
