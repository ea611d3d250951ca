"""Work that a learner did in a checkout's own lessons, before or during a `git pull`."""

import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from dlt_course.stored import has_tag, parse

FIRST_EDITIONS_CELL = b'"id": "cell-0'
FIRST_EDITIONS_FILE = "helpers/cli.py"


@dataclass
class Checkout:
    """Files by their path in the checkout. Git is only read."""

    work: dict[str, bytes] = field(default_factory=dict)  # the learner's versions
    originals: dict[str, bytes] = field(default_factory=dict)  # where the file on disk is not one
    revision: str = "HEAD"  # holds the originals


def is_original(content: bytes) -> bool:
    """False for a first-edition lesson, and for one in which an exercise has been answered."""
    stubs = [c for c in (parse(content) or {}).get("cells", []) if has_tag(c, "exercise")]
    is_blank = all(re.search(r"\.\.\.|NotImplementedError", stub["source"]) for stub in stubs)
    return bool(content) and is_blank and FIRST_EDITIONS_CELL not in content


def read_checkout(root: Path) -> Checkout:
    def git(*arguments: str) -> bytes:
        if not shutil.which("git") or not (root / ".git").exists():
            return b""
        result = subprocess.run(["git", "-C", root, *arguments], capture_output=True)
        return b"" if result.returncode else result.stdout

    def changed(*arguments: str) -> list[str]:
        listing = git("diff", "--name-only", "-z", *arguments, "--", "notebooks")
        return listing.decode().split("\0")[:-1]

    checkout = Checkout()
    for stash in reversed(git("stash", "list", "--format=%H").decode().split()):
        if git("show", f"{stash}:{FIRST_EDITIONS_FILE}"):
            checkout.work |= {n: git("show", f"{stash}:{n}") for n in changed(f"{stash}^", stash)}

    is_merging = bool(git("rev-parse", "-q", "--verify", "MERGE_HEAD"))
    on_disk = {f"notebooks/{p.name}": p.read_bytes() for p in root.glob("notebooks/*.ipynb")}
    displaced = {name: text for name, text in on_disk.items() if not is_original(text)}
    for name in changed("--diff-filter=U"):
        displaced[name] = git("show", f":{2 if is_merging else 3}:{name}")
    for name in displaced:
        for revision in ("MERGE_HEAD", "HEAD", "@{upstream}"):
            original = git("show", f"{revision}:{name}")
            if is_original(original):
                checkout.originals[name], checkout.revision = original, revision
                break
    if checkout.originals:  # a learner's checkout, so whatever else differs is their work too
        for name in set(changed("--diff-filter=M", checkout.revision)) - displaced.keys():
            displaced[name] = (root / name).read_bytes()
            checkout.originals[name] = git("show", f"{checkout.revision}:{name}")
    checkout.work = {name: text for name, text in (checkout.work | displaced).items() if text}
    return checkout
