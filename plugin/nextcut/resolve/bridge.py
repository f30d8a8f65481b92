"""Resolve's objects, reached through the menu script that started this process."""

import json
from collections.abc import Callable
from typing import Any, TextIO

from nextcut_proto.errors import CancelledError


class Remote:
    """A method gives what Resolve gave: on failure None, False or an empty list, and no reason."""

    def __init__(self, bridge: "Bridge", number: int) -> None:
        self.bridge, self.number = bridge, number

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return lambda *arguments: self.bridge.ask(self, name, arguments=_packed(arguments))

    def constant(self, name: str) -> Any:
        return self.bridge.ask(self, name)


class Bridge:
    def __init__(self, answers: TextIO, questions: TextIO) -> None:
        self._answers, self._questions = answers, questions
        self.resolve = Remote(self, 0)

    def say(self, text: str) -> None:
        """In Resolve's Console."""
        self._send({"say": text})

    def ask(self, target: Remote, name: str, **rest: object) -> Any:
        self._send({"object": target.number, "name": name, **rest})
        if not (line := self._answers.readline()):
            raise CancelledError("Resolve has closed.")
        return self._unpacked(json.loads(line))

    def _send(self, message: dict[str, object]) -> None:
        print(json.dumps(message), file=self._questions, flush=True)

    def _unpacked(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._unpacked(item) for item in value]
        if isinstance(value, dict) and "object" in value:
            return Remote(self, value["object"])
        return dict(self._unpacked(value["pairs"])) if isinstance(value, dict) else value


def _packed(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_packed(item) for item in value]
    if isinstance(value, dict):
        return {"pairs": [_packed(pair) for pair in value.items()]}
    return {"object": value.number} if isinstance(value, Remote) else value
