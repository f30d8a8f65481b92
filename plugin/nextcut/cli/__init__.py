"""The `nextcut` command."""

from typing import Annotated

import typer

from nextcut.cli import doctor, engine, install, learning, media, next_shot, review, stories
from nextcut.cli.running import new_app, run
from nextcut_proto.version import build_version

app = new_app("Suggests the next shot of an edit, and cuts long videos into whole stories.")
app.command("next")(next_shot.next_shot)
app.command()(stories.stories)
app.command()(review.review)
app.command()(media.shots)
app.command()(media.index)
app.command()(learning.models)
app.command()(doctor.doctor)
app.add_typer(learning.train_app, name="train")
app.add_typer(learning.eval_app, name="eval")
app.add_typer(install.app, name="install")
app.add_typer(engine.app, name="engine")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"nextcut {build_version()}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    run(app)
