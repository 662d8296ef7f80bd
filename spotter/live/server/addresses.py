"""The names and addresses of this machine."""

import ipaddress
import socket

_ANY_ADDRESS = ("0.0.0.0", "::")


def as_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    return address.is_loopback if (address := as_address(host)) else host == "localhost"


def machine_names() -> list[str]:
    return [socket.gethostname(), socket.gethostname().partition(".")[0] + ".local"]


def reachable_at(host: str) -> list[str]:
    """The addresses by which others reach a server on `host`, likeliest first."""
    if host not in _ANY_ADDRESS:
        return [host]
    import psutil

    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    running = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        ipaddress.ip_address(entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in running and entry.family == family
    ]
    # Homes and schools hand out 192.168 and 10, while 172 is mostly a bridge to containers.
    found.sort(key=lambda one: (one.is_loopback, not str(one).startswith(("192.168.", "10."))))
    return [str(one) for one in found if not one.is_link_local] or ["localhost"]
