"""Checks the installation, for `nextcut doctor` and for the home page."""

import platform
from collections.abc import Callable
from importlib.metadata import version

from nextcut.client.engine import Engine
from nextcut.workflows.messages import Messages
from nextcut_proto.errors import ModelUnavailableError, NextcutError
from nextcut_proto.gpu_checks import Verdict
from nextcut_proto.home import log_file
from nextcut_proto.values import DiagnoseResult, Finding
from nextcut_proto.version import build_version


def check_installation(
    connect: Callable[[], Engine], messages: Messages, download: bool = False, gpu: bool = False
) -> tuple[bool, DiagnoseResult]:
    """Returns whether nextcut works, and what was checked. A failure to connect is a finding.

    A GPU that fails does no harm, since the CPU takes over. One that gives other results does.
    """
    own = [
        Finding("nextcut", build_version()),
        Finding(
            "Python", f"{platform.python_version()} on {platform.system()} {platform.machine()}"
        ),
        Finding("OpenTimelineIO", version("opentimelineio")),
    ]
    try:
        result = connect().diagnose(download, gpu)
    except ModelUnavailableError as error:
        failure = Finding("Models", "not all were fetched", messages.error(error))
    except NextcutError as error:
        failure = Finding("Engine", "does not work", messages.error(error))
    else:
        findings = *own, Finding("Engine", f"answers; its log is {log_file()}"), *result.findings
        is_ok = all(check.verdict != Verdict.DIFFERENT for check in result.gpu_checks)
        return is_ok, DiagnoseResult(findings, result.gpu_checks)
    return False, DiagnoseResult((*own, failure))
