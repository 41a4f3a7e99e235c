"""Which hosts the cameras and sinks that users name may be at.

Link-local addresses are refused by default, as clouds keep their instances' credentials there. A name
is judged by what it resolves to, and the caller connects to the address that was judged.
"""

import ipaddress
import socket
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from pydantic import ConfigDict, field_validator

from gecko_core.api.base import ApiModel
from gecko_core.errors import FaultError

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
Resolver = Callable[[str], Sequence[str]]

# Beside link-local ones: the metadata addresses of Amazon over IPv6, and of Alibaba.
_METADATA = (ipaddress.ip_address("fd00:ec2::254"), ipaddress.ip_address("100.100.100.200"))


def system_resolver(host: str) -> list[str]:
    return list(
        dict.fromkeys(
            str(each[4][0]) for each in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        )
    )


class Egress(ApiModel):
    # No CRD describes it, and to find its docstrings pydantic would search every loaded module.
    model_config = ConfigDict(use_attribute_docstrings=False)

    allowed_hosts: tuple[str, ...] = ()
    """Names, patterns such as *.example.com, and networks such as 10.0.0.0/8. Without any, all."""
    allow_link_local: bool = False

    @field_validator("allowed_hosts")
    @classmethod
    def _networks_parse(cls, entries: tuple[str, ...]) -> tuple[str, ...]:
        for entry in entries:
            if "/" in entry:
                ipaddress.ip_network(entry, strict=False)
        return entries

    def addresses(self, host: str, resolver: Resolver = system_resolver) -> list[str]:
        """Where `host` may be reached. One address that is not allowed refuses them all."""
        try:
            found = [_plain(each) for each in resolver(host)]
        except (OSError, ValueError):
            raise FaultError("UnknownHost", "the host name does not resolve") from None
        if not self.allow_link_local and any(
            each.is_link_local or each in _METADATA for each in found
        ):
            raise FaultError(
                "HostNotAllowed",
                "the host is at a link-local address; see the chart's egress.allowLinkLocal",
            )
        if self.allowed_hosts and not all(self._allows(host, each) for each in found):
            raise FaultError(
                "HostNotAllowed", "the host is not among the chart's egress.allowedHosts"
            )
        return [str(each) for each in found]

    def _allows(self, host: str, address: Address) -> bool:
        return any(
            address in ipaddress.ip_network(entry, strict=False)
            if "/" in entry
            else fnmatchcase(host.lower().rstrip("."), entry.lower()) or str(address) == entry
            for entry in self.allowed_hosts
        )


def _plain(text: str) -> Address:
    address = ipaddress.ip_address(text)
    return getattr(address, "ipv4_mapped", None) or address
