"""Run the practice API on its own."""

import socket
from ipaddress import ip_address

import psutil

from helpers.services import books_file
from practice_api.server import bind


def main(host: str, port: int) -> None:
    server, listener = bind(books_file(), host, port)
    print(greeting(*listener.getsockname()), flush=True)
    server.run([listener])


def greeting(host: str, port: int) -> str:
    if not ip_address(host).is_unspecified:
        where = [f"The practice API is at http://{host}:{port}"]
    else:
        others = [f"  http://{address}:{port} ({name})" for name, address in _networks()]
        where = [f"The practice API is at http://127.0.0.1:{port} on this machine."]
        where += ["Others reach it at:", *others] if others else ["It is on no network."]
    advice = "Open the address for a list of endpoints, or set COURSE_API_URL to it."
    return "\n".join([*where, f"{advice} Ctrl+C stops the server."])


def _networks() -> list[tuple[str, str]]:
    """Each connected interface's name and address, read without sending anything."""
    connected = {name for name, state in psutil.net_if_stats().items() if state.isup}
    return [
        (name, each.address)
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in connected and each.family == socket.AF_INET
        if not ip_address(each.address).is_loopback
    ]
