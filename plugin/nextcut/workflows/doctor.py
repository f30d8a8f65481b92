"""Checks the installation, for `nextcut doctor` and for the home page."""

import platform
from collections.abc import Callable
from importlib.metadata import version

from nextcut.client.engine import Engine
from nextcut.workflows.messages import Messages
from nextcut_proto.errors import ModelUnavailableError, NextcutError
from nextcut_proto.home import log_file
from nextcut_proto.values import Finding
from nextcut_proto.version import build_version


def check_installation(
    connect: Callable[[], Engine], messages: Messages, download: bool = False
) -> tuple[bool, list[Finding]]:
    """Returns whether nextcut works, and what was checked. A failure to connect is a finding."""
    own = [
        Finding("nextcut", build_version()),
        Finding(
            "Python", f"{platform.python_version()} on {platform.system()} {platform.machine()}"
        ),
        Finding("OpenTimelineIO", version("opentimelineio")),
    ]
    try:
        of_engine = connect().diagnose(download).findings
    except ModelUnavailableError as error:
        return False, [*own, Finding("Models", "not all were fetched", messages.error(error))]
    except NextcutError as error:
        return False, [*own, Finding("Engine", "does not work", messages.error(error))]
    return True, [*own, Finding("Engine", f"answers; its log is {log_file()}"), *of_engine]
