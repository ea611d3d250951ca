"""Run the practice API on its own."""

from helpers.services import books_file
from practice_api.server import bind


def main(host: str, port: int) -> None:
    server, listener = bind(books_file(), host, port)
    reached_at = "<this machine's address>" if host == "0.0.0.0" else host
    url = f"http://{reached_at}:{listener.getsockname()[1]}"
    print(f"The practice API is at {url}\nSet COURSE_API_URL to that address. Ctrl+C stops it.")
    server.run([listener])
