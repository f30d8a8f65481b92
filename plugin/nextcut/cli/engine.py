"""`engine serve|status|stop`, also under `nextcut engine`."""

import os
import subprocess
import sys
from dataclasses import asdict
from typing import Annotated

import typer

from nextcut.cli import display
from nextcut.cli.running import AsJson, new_app, run
from nextcut.client import status_of
from nextcut.launcher import engine_command, stop_engine
from nextcut_proto.endpoint import live_endpoint

app = new_app("The engine that analyses footage. It starts by itself, and leaves when idle.")


@app.command()
def serve(
    idle: Annotated[
        float | None,
        typer.Option(min=0, metavar="SECONDS", help="Leave after so long without a job."),
    ] = None,
) -> None:
    """Run the engine in this terminal, until Ctrl+C."""
    command = engine_command(*(() if idle is None else ("--idle", str(idle))))
    if sys.platform == "win32":
        # There, exec ends this process and leaves the new one behind the prompt.
        raise typer.Exit(subprocess.call(command))
    os.execv(command[0], command)


@app.command()
def status(as_json: AsJson = False) -> None:
    """Say whether the engine runs. The exit code is 1 if it does not."""
    endpoint = live_endpoint()
    if endpoint is None:
        if as_json:
            display.print_json({"running": False})
        else:
            display.say("The engine is not running.")
        raise typer.Exit(1)
    facts = status_of(endpoint)
    if as_json:
        display.print_json({"running": True, "address": endpoint.address, **asdict(facts)})
    else:
        display.say(
            f"Engine {facts.version} is running as process {facts.pid} at {endpoint.address}, "
            f"with {facts.running_jobs} job(s)."
        )


@app.command()
def stop() -> None:
    """Stop the engine, cancelling its jobs."""
    display.say("Stopped the engine." if stop_engine() else "The engine is not running.")


def main() -> None:
    run(app)
