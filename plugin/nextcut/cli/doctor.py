"""The `nextcut doctor` command, which checks the installation."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

import typer

from nextcut.cli import display
from nextcut.cli.common import AsJson
from nextcut.cli.remote_options import Address, PathMap, TlsCert, TokenFile
from nextcut.client.engine import Engine
from nextcut.client.remote import RemoteEngine
from nextcut.workflows.doctor import check_installation
from nextcut_proto.gpu_checks import GpuCheck


def doctor(
    download: Annotated[
        bool, typer.Option("--download", help="Fetch every model now, to work offline.")
    ] = False,
    gpu: Annotated[
        bool, typer.Option("--gpu", help="Compare the GPU with the CPU, for up to five minutes.")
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

        is_ok, result = check_installation(connect, display.MESSAGES, download, gpu)
    if as_json:
        display.print_json({"ok": is_ok, **asdict(result)})
    else:
        for finding in result.findings:
            display.print_line(
                f"{'!!' if finding.remedy else 'ok'}  {finding.subject}: {finding.detail}"
            )
            if finding.remedy:
                display.print_line(f"    {finding.remedy}")
        if result.gpu_checks:
            _print_gpu_checks(result.gpu_checks)
    raise typer.Exit(0 if is_ok else 1)


def _print_gpu_checks(checks: Sequence[GpuCheck]) -> None:
    def cell(value: float | None, form: str) -> str:
        return "" if value is None else form.format(value)

    def speed(per_second: float | None) -> str:
        return cell(per_second, "{:.0f}" if (per_second or 0) >= 10 else "{:.2f}")

    rows = [
        (
            check.name + " *" * check.has_random_weights,
            check.verdict.replace("_", " "),
            cell(check.difference, "{:.2%}"),
            speed(check.gpu_per_second),
            speed(check.cpu_per_second),
            f"{check.unit}/s",
            cell(check.torch_megabytes, "{}"),
            cell(check.driver_megabytes, "{}"),
        )
        for check in checks
    ]
    headings = "Check", "Result", "Error", "GPU", "CPU", "Unit", "Peak MB, torch", "Peak MB, in all"
    display.print_table(headings, rows)
    if any(check.has_random_weights for check in checks):
        display.print_line("* With random weights, since the model has not been downloaded.")
