"""Finds Kdenlive's settings, and edits its INI files, whose form `configparser` would alter."""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from nextcut.timeline.media_paths import decode_file_url

FLATPAK_ID = "org.kde.kdenlive"
_CONFIG_NAMES = ("kdenliverc", "kdenlive-appimagerc", "kdenlive-flatpakrc")
_ESCAPES = {"\\": "\\", "\n": "n", "\r": "r", "\t": "t"}


@dataclass(frozen=True)
class KdenliveFolders:
    """The folders in which one installation of Kdenlive keeps its data and its configuration."""

    data: Path
    config: Path
    is_flatpak: bool = False

    @classmethod
    def native(cls, platform: str = sys.platform) -> "KdenliveFolders":
        """Returns the folders of a Kdenlive that is not a Flatpak."""

        def from_env(variable: str, default: str) -> Path:
            return Path(os.environ.get(variable) or Path.home() / default)

        if platform == "win32":
            data, config = (
                from_env("APPDATA", "AppData/Roaming"),
                from_env("LOCALAPPDATA", "AppData/Local"),
            )
        elif platform == "darwin":
            data, config = (
                Path.home() / "Library" / n for n in ("Application Support", "Preferences")
            )
        else:
            data, config = (
                from_env("XDG_DATA_HOME", ".local/share"),
                from_env("XDG_CONFIG_HOME", ".config"),
            )
        return cls(data / "kdenlive", config)

    @classmethod
    def flatpak(cls) -> "KdenliveFolders":
        """Returns the folders of the Flatpak, whether or not it is installed."""
        home = Path.home() / ".var" / "app" / FLATPAK_ID
        return cls(home / "data" / "kdenlive", home / "config", is_flatpak=True)

    @property
    def environment_file(self) -> Path:
        """The JSON of nextcut's environment variables on Windows, where no script sets them."""
        return self.data / "nextcut-job.json"

    def recent_projects(self) -> list[Path]:
        """Returns the paths in Kdenlive's list of recent files, newest first."""
        configs = [path for name in _CONFIG_NAMES if (path := self.config / name).is_file()]
        if not configs:
            return []
        text = read_ini(max(configs, key=lambda path: path.stat().st_mtime))
        section = re.search(r"(?ms)^\[Recent Files\]\s*$(.*?)(?=^\[|\Z)", text)
        files = re.findall(r"(?m)^File(\d+)(\[\$e\])?=(.*?)\r?$", section[1] if section else "")
        files.sort(key=lambda entry: -int(entry[0]))
        return [
            Path(decode_file_url(_unescape(value, bool(expands)))) for _, expands, value in files
        ]


def read_ini(path: Path) -> str:
    """Returns an INI file's text, or "" if it is missing. Invalid bytes become surrogates."""
    return path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""


def set_ini_entries(text: str, key: str, values: Mapping[str, str]) -> str:
    """Returns an INI text with `key` set as in `values`, which maps section names to values.

    The key is removed from all other sections, as is a section that held nothing else. Every other
    line stays as it is.
    """
    entry = rf"{re.escape(key)}(?:\[\$\w+\])?[ \t]*=.*(?:\n|\Z)"
    text = re.sub(rf"(?m)^\[[^\n]*\]\r?\n{entry}(?:\r?\n)*(?=\[|\Z)", "", text)
    text = re.sub(rf"(?m)^{entry}", "", text)
    for section, value in values.items():
        line = f"{key}={''.join(_escape(character) for character in value)}\n"
        if header := re.search(rf"(?m)^\ufeff?\[{section}\][ \t]*\r?\n", text):
            text = text[: header.end()] + line + text[header.end() :]
        else:
            text += "\n" * (text[-1:] not in ("", "\n")) + f"[{section}]\n{line}"
    return text


def _escape(character: str) -> str:
    return f"\\{_ESCAPES[character]}" if character in _ESCAPES else character


def _unescape(value: str, expands: bool) -> str:
    """Decodes a KDE value. `expands` is set by the `[$e]` flag, under which `$HOME` is expanded."""
    replacements = {f"\\{code}": character for character, code in _ESCAPES.items()} | {"\\s": " "}
    if expands:
        replacements |= {
            "$$": "$",
            "$HOME": Path.home().as_posix(),
            "${HOME}": Path.home().as_posix(),
        }
    return re.sub(
        "|".join(map(re.escape, replacements)), lambda found: replacements[found[0]], value
    )
