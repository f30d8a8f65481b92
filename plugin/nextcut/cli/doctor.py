"""The `nextcut doctor` command, which checks the installation."""

from dataclasses import asdict
from typing import Annotated

import typer

from nextcut.cli import display
from nextcut.cli.common import AsJson
from nextcut.cli.remote_options import Address, PathMap, TlsCert, TokenFile
from nextcut.client.engine import Engine
from nextcut.client.remote import RemoteEngine
from nextcut.workflows.doctor import check_installation


def doctor(
    download: Annotated[
        bool, typer.Option("--download", help="Fetch every model now, to work offline.")
    ] = False,
    as_json: AsJson = False,
    address: Address = None,
    path_map: PathMap = None,
    token_file: TokenFile = None,
    tls_cert: TlsCert = None,
) -> None:
    """Check the installation, and say what would make it work better."""
    with display.progress_display() as show:

        def connect() -> Engine:
            return Engine(show, RemoteEngine.from_options(address, path_map, token_file, tls_cert))

        is_ok, findings = check_installation(connect, display.MESSAGES, download)
    if as_json:
        display.print_json({"ok": is_ok, "findings": [asdict(finding) for finding in findings]})
    else:
        for finding in findings:
            display.print_line(
                f"{'!!' if finding.remedy else 'ok'}  {finding.subject}: {finding.detail}"
            )
            if finding.remedy:
                display.print_line(f"    {finding.remedy}")
    raise typer.Exit(0 if is_ok else 1)
