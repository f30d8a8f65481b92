# Written by `nextcut install resolve`. Run that again if nextcut has moved.
"""Starts nextcut's own Python, and makes the calls to Resolve that it asks for.

Resolve chooses the Python that runs this, so it keeps to the standard library of 3.6.
"""

import json
import os
import subprocess
import sys
import tempfile
from typing import Any, Dict, List

SETTINGS: Dict[str, Any] = {}


def find_resolve() -> Any:
    names = globals()
    found = names.get("resolve")
    for name in ("app", "fu", "fusion"):
        if found is None and names.get(name) is not None:
            found = call(names[name], "GetResolve", [])
    if found is None and names.get("bmd") is not None:
        found = call(names["bmd"], "scriptapp", ["Resolve"])
    return found


def call(target: Any, name: str, arguments: List[Any]) -> Any:
    """A method that this version lacks is None, or raises. Either is a failure like any other."""
    try:
        return getattr(target, name)(*arguments)
    except (AttributeError, TypeError):
        return None


def packed(value: Any, objects: List[Any]) -> Any:
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if isinstance(value, (list, tuple)):
        return [packed(item, objects) for item in value]
    if isinstance(value, dict):
        return {"pairs": [packed(pair, objects) for pair in value.items()]}
    objects.append(value)
    return {"object": len(objects) - 1}


def unpacked(value: Any, objects: List[Any]) -> Any:
    if isinstance(value, list):
        return [unpacked(item, objects) for item in value]
    if isinstance(value, dict) and "object" in value:
        return objects[value["object"]]
    return dict(unpacked(value["pairs"], objects)) if isinstance(value, dict) else value


def say(text: str) -> None:
    encoding = getattr(sys.stdout, "encoding", None) or "ascii"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def serve(child: Any, resolve: Any) -> None:
    objects = [resolve]
    for line in child.stdout:
        asked = json.loads(line.decode("ascii"))
        if "say" in asked:
            say(asked["say"])
            continue
        target = objects[asked["object"]]
        if "arguments" in asked:
            answer = call(target, asked["name"], unpacked(asked["arguments"], objects))
        else:
            answer = getattr(target, asked["name"], None)
        child.stdin.write(json.dumps(packed(answer, objects)).encode("ascii") + b"\n")
        child.stdin.flush()


def main() -> None:
    resolve = find_resolve()
    if resolve is None:
        say("nextcut: Resolve was not found. Run this from Workspace > Scripts.")
        return
    # Resolve points these at its own Python and libraries.
    own = ("PYTHONHOME", "PYTHONPATH", "LD_LIBRARY_PATH")
    environment = {name: value for name, value in os.environ.items() if name not in own}
    # The locale may be ASCII, in which no other path could be handed on.
    spelt = str if sys.platform == "win32" else lambda text: os.fsdecode(text.encode("utf-8"))
    environment.update({name: spelt(value) for name, value in SETTINGS["environment"].items()})
    with tempfile.TemporaryFile() as errors:
        try:
            child = subprocess.Popen(
                [spelt(word) for word in SETTINGS["command"]],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=environment,
                # On Windows: open no console.
                creationflags=0x08000000 if sys.platform == "win32" else 0,
            )
        except OSError as error:
            say(f"nextcut: cannot be started ({error}). Run `nextcut install resolve` again.")
            return
        with child:
            serve(child, resolve)
        if child.returncode:
            errors.seek(0)
            say("nextcut: stopped early.\n" + errors.read().decode("utf-8", "replace"))


if SETTINGS:
    main()
