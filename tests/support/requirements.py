"""What a test does when a program or data that it needs is not installed."""

import ctypes
import os

import pytest

UNDER_WINE = os.name == "nt" and hasattr(ctypes.windll.ntdll, "wine_get_version")
posix_only = pytest.mark.posix_only


def skip_or_fail(reason):
    """Skips the test, except in CI, where nothing may be missing."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)
