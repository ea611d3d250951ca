"""python kill_at.py PATTERN SCRIPT: kill the script just before a matching change to a file."""

import os
import re
import runpy
import sys
from pathlib import Path

import psutil

pattern, script = sys.argv[1:]


def watch(event, arguments):
    if event in ("os.rename", "os.remove", "os.rmdir"):
        change = " ".join(map(str, [event, *arguments])).replace(os.sep, "/")
        if re.search(pattern, change):
            print("killed", flush=True)
            psutil.Process().kill()


sys.addaudithook(watch)
sys.argv = [script]
sys.path[0] = str(Path(script).parent)
runpy.run_path(script, run_name="__main__")
