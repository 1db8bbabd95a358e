"""What a model server's address tells, without a connection."""

import re
import socket
from contextlib import suppress
from ipaddress import ip_address


def is_server(model: str) -> bool:
    return model.lower().startswith(("http://", "https://"))


def is_loopback(host: str) -> bool:
    """Whether a host is this machine. That includes 0.0.0.0, which servers print as their address."""
    host = host.lower().rstrip(".")
    if host in ("localhost", "localhost.localdomain", "ip6-localhost") or host.endswith(".localhost"):
        return True
    with suppress(OSError):  # short forms, such as 127.1
        host = socket.inet_ntoa(socket.inet_aton(host))
    with suppress(ValueError):
        address = ip_address(host)
        address = getattr(address, "ipv4_mapped", None) or address
        return address.is_loopback or address.is_unspecified
    return False


def without_secrets(name: str) -> str:
    """A server's address without the password or the key that it may hold; any other text as it is."""
    return re.sub(r"(?<=://)[^/]*@|\?[^#]*", "", name) if "://" in name else name
