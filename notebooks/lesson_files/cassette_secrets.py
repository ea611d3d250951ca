"""Looking for the practice shop's secrets in a recording."""

import re
from pathlib import Path

from vcr.serializers.yamlserializer import deserialize

SECRET = re.compile(r"shop_(token|secret|access)_")  # how each of them begins


def show_secrets(cassette: str) -> None:
    """Say where each secret is, without showing it."""
    found = []
    for exchange in deserialize(Path(cassette).read_text(encoding="utf-8"))["interactions"]:
        request, response = exchange["request"], exchange["response"]
        places = {
            "address": request["uri"],
            "request's headers": request["headers"],
            "request's body": request["body"],
            "reply's headers": response["headers"],
            "reply's body": response["body"],
        }
        path = request["uri"].partition("?")[0].rpartition("/shop")[2]
        for place, content in places.items():
            if secret := SECRET.search(str(content)):
                found.append(f"{request['method']} {path}: {secret[0]}... in the {place}")
    print("\n".join(found) or "No secret found.")
