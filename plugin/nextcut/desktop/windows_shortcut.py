"""Has Windows write a shortcut, through its COM interfaces IShellLinkW and IPersistFile."""

import ctypes
from pathlib import Path
from typing import Any
from uuid import UUID

_SHELL_LINK = "00021401-0000-0000-c000-000000000046"
_I_SHELL_LINK = "000214f9-0000-0000-c000-000000000046"
_I_PERSIST_FILE = "0000010b-0000-0000-c000-000000000046"
_IN_PROCESS = 1
# The methods' places in the tables of IUnknown, IShellLinkW and IPersistFile.
_QUERY_INTERFACE, _RELEASE = 0, 2
_SET_DESCRIPTION, _SET_ARGUMENTS, _SET_ICON_LOCATION, _SET_PATH = 7, 11, 17, 20
_SAVE = 6


def write_shortcut(path: Path, program: Path, arguments: str, icon: Path, description: str) -> None:
    """Writes a .lnk file. A failure raises OSError."""
    # These parts of ctypes exist only on Windows.
    windows: Any = ctypes

    def call(interface: ctypes.c_void_p, index: int, *values: object) -> None:
        table = ctypes.cast(interface, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
        method = windows.WINFUNCTYPE(windows.HRESULT, *[ctypes.c_void_p] * (1 + len(values)))
        method(table[index])(interface, *values)

    ole, link, file = windows.oledll.ole32, ctypes.c_void_p(), ctypes.c_void_p()
    ole.CoInitialize(None)
    try:
        kind, interface = UUID(_SHELL_LINK).bytes_le, UUID(_I_SHELL_LINK).bytes_le
        ole.CoCreateInstance(kind, None, _IN_PROCESS, interface, ctypes.byref(link))
        call(link, _SET_PATH, str(program))
        call(link, _SET_ARGUMENTS, arguments)
        call(link, _SET_ICON_LOCATION, str(icon), 0)
        call(link, _SET_DESCRIPTION, description)
        call(link, _QUERY_INTERFACE, UUID(_I_PERSIST_FILE).bytes_le, ctypes.byref(file))
        call(file, _SAVE, str(path), 1)
    finally:
        for acquired in filter(None, (file, link)):
            call(acquired, _RELEASE)
        windows.windll.ole32.CoUninitialize()
