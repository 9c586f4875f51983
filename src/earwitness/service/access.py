"""Who may use the service: holders of its token, and in a browser only its own page."""

import hmac
import re
from dataclasses import dataclass, field
from ipaddress import ip_address

from starlette.datastructures import Headers

from earwitness.base.errors import EarwitnessError

_AUTHORITY = re.compile(r"(?:\[(?P<six>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::\d{1,5})?")


@dataclass(frozen=True)
class Access:
    """Who may call the service, and under which host names.

    Attributes:
        token: What every caller must show.
        names: Host names under which the service is reached, besides `localhost`.
        local: Whether it listens on loopback alone.
    """

    token: str = field(repr=False)
    names: tuple[str, ...] = ()
    local: bool = True

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[!-~]+", self.token):
            raise EarwitnessError("the token must be of ASCII letters, digits and signs, unspaced")
        for name in self.names:
            if _host(name) is None:
                raise EarwitnessError(
                    f"{name!r} is no host name; write it as voices.example.org", option="allow_host"
                )

    def check_token(self, given: object) -> None:
        shown = given.encode(errors="replace") if isinstance(given, str) else b""
        if not hmac.compare_digest(shown, self.token.encode()):
            raise EarwitnessError("the token is missing or wrong", code="bad_token")

    def check_site(self, headers: Headers) -> None:
        """Refuse what another site's page could make a browser send."""
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self._is_ours(_host(host)):
            raise EarwitnessError(
                "the service was not told to answer to this host name", code="other_site"
            )
        if origin is None:
            # A browser sends no Origin for an image, a script or a link. Only a link may pass.
            foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
            welcome = not foreign or headers.get("sec-fetch-dest") == "document"
        else:
            # A proxy may put its own address in Host, and the page is then known by its name.
            named = (f"https://{name.lower()}" for name in self.names)
            welcome = origin.lower() in (f"http://{host}", f"https://{host}", *named)
        if not welcome:
            raise EarwitnessError("another site's page may not use the service", code="other_site")

    def _is_ours(self, host: str | None) -> bool:
        """Another site can point its own name at this machine, but cannot own a bare address."""
        if host is None:
            return False
        try:
            if ip_address(host).is_loopback or not self.local:
                return True
        except ValueError:
            pass
        return host in ("localhost", *map(_host, self.names))


def bearer(headers: Headers) -> str | None:
    """The token in an Authorization header."""
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def _host(authority: str) -> str | None:
    match = _AUTHORITY.fullmatch(authority.lower())
    return match and (match["six"] or match["name"])
