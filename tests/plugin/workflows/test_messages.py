"""Tests that each front end words a remedy in its own options, and that no lower layer does."""

import ast
import re
from pathlib import Path

import pytest
import typer

from locations import REPOSITORY
from nextcut.api import calls
from nextcut.cli import build_app, display
from nextcut.menus import common as menus
from nextcut.review import messages as page
from nextcut.workflows.messages import REMEDIES
from nextcut_proto.codes import Code
from nextcut_proto.errors import BadRequestError, NothingFoundError

FLAG = re.compile(r"(?<![\w!<-])--[a-z][a-z-]+")
# These parse a command line of their own, or run another program's.
OWN_COMMAND_LINES = {"__main__.py", "rebuild.py", "device.py", "launcher.py"}


def test_one_error_reads_as_each_front_end_spells_its_options():
    error = NothingFoundError("lasts only 0:20.", path=Path("a.mp4"), code=Code.LENGTH_TOO_LONG)
    assert display.MESSAGES.error(error) == "a.mp4: lasts only 0:20. Try a shorter --length."
    assert page.MESSAGES.error(error) == "a.mp4: lasts only 0:20. Try a shorter length."
    error = BadRequestError("is too short.", option="length", value="1")
    assert display.MESSAGES.error(error) == "--length 1: is too short."
    assert page.MESSAGES.error(error) == "Length 1: is too short."


@pytest.mark.parametrize("code", REMEDIES)
def test_only_the_terminal_is_told_of_flags(code):
    assert display.MESSAGES.remedy(code)
    assert not FLAG.search(page.MESSAGES.remedy(code))
    for messages in (calls.MESSAGES, menus.MESSAGES):
        # A whole command may be quoted there.
        assert not FLAG.search(re.sub("`nextcut .*`", "", messages.remedy(code)))


def test_the_terminals_remedies_name_real_flags():
    def flags_of(command):
        own = {flag for parameter in command.params for flag in parameter.opts}
        return own.union(*map(flags_of, getattr(command, "commands", {}).values()))

    named = {flag for spelt in display.MESSAGES.options.values() for flag in FLAG.findall(spelt)}
    assert named <= flags_of(typer.main.get_command(build_app("")))


def strings_in(path):
    """Returns the nodes of a module's strings, without its docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (node for node in nodes if isinstance(node, ast.Constant))
    return [node for node in constants if isinstance(node.value, str) and node not in docstrings]


def test_no_message_below_the_front_ends_names_a_flag():
    layers = ("workflows", "projects", "formats", "client", "timeline", "files", "review")
    folders = ["engine", "training", "proto", *(f"plugin/nextcut/{layer}" for layer in layers)]
    files = [path for folder in folders for path in (REPOSITORY / folder).rglob("*.py")]
    assert len(files) > 200
    files = [path for path in files if path.name not in {*OWN_COMMAND_LINES, "messages.py"}]
    found = [(p.name, n.value) for p in files for n in strings_in(p) if FLAG.search(n.value)]
    assert found == []


def test_no_page_names_a_flag_or_sends_its_user_to_a_terminal():
    folder = REPOSITORY / "plugin/nextcut/review/page"
    texts = {path.name: path.read_text("utf-8") for path in folder.rglob("*.*")}
    assert len(texts) > 30
    # Style sheets have messages only as `content`, and scripts may name their variables.
    for name, text in texts.items():
        if name.endswith(".css"):
            texts[name] = " ".join(re.findall(r'content: "(.*?)"', text))
        else:
            texts[name] = re.sub(r'(var\(|Property(Value)?\(")--', "", text)
    texts |= {code.name: page.MESSAGES.remedy(code) for code in REMEDIES}
    texts |= {
        f"{path.name}: {node.lineno}": node.value
        for path in (REPOSITORY / "plugin/nextcut/review").rglob("*.py")
        for node in strings_in(path)
    }
    terminal = re.compile(rf"{FLAG.pattern}|`nextcut |Ctrl\+C here|\bterminal\b")
    assert {
        name: found[0] for name, text in texts.items() if (found := terminal.search(text))
    } == {}
