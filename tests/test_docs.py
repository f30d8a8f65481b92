"""Tests that the docs' links lead somewhere, and that the docs name every option and variable."""

import re
from pathlib import Path

from typer.main import get_command

from nextcut.cli import build_app

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]
REFERENCE = "".join(
    (ROOT / "docs" / name).read_text("utf-8") for name in ("commands.md", "scaling.md")
)


def prose_of(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands_under(command, name):
    yield name, command
    for word, child in getattr(command, "commands", {}).items():
        yield from commands_under(child, f"{name} {word}")


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page)):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {link}")
    assert not broken


def test_every_command_and_option_is_in_the_reference():
    words, missing = set(re.findall(r"[\w-]+", REFERENCE)), []
    for name, command in commands_under(get_command(build_app("")), "nextcut"):
        options = (option for option in command.params if option.param_type_name == "option")
        spellings = [[name.split()[-1]], *([*o.opts, *o.secondary_opts] for o in options)]
        missing += [f"{name}: {each[0]}" for each in spellings if words.isdisjoint(each)]
    assert not missing


def test_every_environment_variable_is_in_the_reference():
    packages = ("proto", "plugin", "engine", "training")
    code = "".join(
        path.read_text("utf-8") for name in packages for path in (ROOT / name).rglob("*.py")
    )
    variables = set(re.findall(r"\bNEXTCUT_[A-Z_]+", code))
    assert variables
    assert variables <= set(re.findall(r"\w+", REFERENCE))
