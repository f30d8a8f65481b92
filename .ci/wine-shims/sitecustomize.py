"""Keeps Python away from two calls that are broken in Wine 8."""

import _winapi
import ntpath

_ERROR_MORE_DATA = 234
_final_path = ntpath._getfinalpathname


def _final_path_of_any_length(path: str) -> str:
    """Wine's GetFinalPathNameByHandle fails on more than 260 characters."""
    try:
        return _final_path(path)
    except OSError as error:
        if error.winerror != _ERROR_MORE_DATA:
            raise
        return ntpath.abspath(path)


ntpath._getfinalpathname = _final_path_of_any_length
# Wine aborts a program that calls it. Without it, `shutil` copies in Python.
del _winapi.CopyFile2
