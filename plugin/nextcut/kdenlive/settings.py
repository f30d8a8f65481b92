"""Where Kdenlive keeps its settings, and KDE's form of INI file, which configparser would alter."""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from nextcut.timeline.media_paths import plain_path

FLATPAK = "org.kde.kdenlive"
_CONFIG_NAMES = ("kdenliverc", "kdenlive-appimagerc", "kdenlive-flatpakrc")
_ESCAPES = {"\\": "\\", "\n": "n", "\r": "r", "\t": "t"}


@dataclass(frozen=True)
class Folders:
    data: Path
    config: Path
    is_flatpak: bool = False

    @classmethod
    def native(cls, platform: str = sys.platform) -> "Folders":
        def named(variable: str, usual: str) -> Path:
            return Path(os.environ.get(variable) or Path.home() / usual)

        if platform == "win32":
            data, config = (
                named("APPDATA", "AppData/Roaming"),
                named("LOCALAPPDATA", "AppData/Local"),
            )
        elif platform == "darwin":
            data, config = (
                Path.home() / "Library" / n for n in ("Application Support", "Preferences")
            )
        else:
            data, config = (
                named("XDG_DATA_HOME", ".local/share"),
                named("XDG_CONFIG_HOME", ".config"),
            )
        return cls(data / "kdenlive", config)

    @classmethod
    def flatpak(cls) -> "Folders":
        home = Path.home() / ".var" / "app" / FLATPAK
        return cls(home / "data" / "kdenlive", home / "config", is_flatpak=True)

    def recent_projects(self) -> list[Path]:
        """Newest first."""
        configs = [path for name in _CONFIG_NAMES if (path := self.config / name).is_file()]
        if not configs:
            return []
        text = read_ini(max(configs, key=lambda path: path.stat().st_mtime))
        section = re.search(r"(?ms)^\[Recent Files\]\s*$(.*?)(?=^\[|\Z)", text)
        files = re.findall(r"(?m)^File(\d+)(\[\$e\])?=(.*?)\r?$", section[1] if section else "")
        files.sort(key=lambda entry: -int(entry[0]))
        return [Path(plain_path(_unescaped(value, bool(expands)))) for _, expands, value in files]


def read_ini(path: Path) -> str:
    return path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""


def with_entries(text: str, key: str, values: Mapping[str, str]) -> str:
    """Sets one key in the named sections and in no other. Every other line stays as it is."""
    entry = rf"{re.escape(key)}(?:\[\$\w+\])?[ \t]*=.*(?:\n|\Z)"
    text = re.sub(rf"(?m)^\[[^\n]*\]\r?\n{entry}(?:\r?\n)*(?=\[|\Z)", "", text)
    text = re.sub(rf"(?m)^{entry}", "", text)
    for section, value in values.items():
        line = f"{key}={''.join(_escaped(character) for character in value)}\n"
        if header := re.search(rf"(?m)^\ufeff?\[{section}\][ \t]*\r?\n", text):
            text = text[: header.end()] + line + text[header.end() :]
        else:
            text += "\n" * (text[-1:] not in ("", "\n")) + f"[{section}]\n{line}"
    return text


def _escaped(character: str) -> str:
    return f"\\{_ESCAPES[character]}" if character in _ESCAPES else character


def _unescaped(value: str, expands: bool) -> str:
    meanings = {f"\\{code}": meant for meant, code in _ESCAPES.items()} | {"\\s": " "}
    if expands:
        meanings |= {"$$": "$", "$HOME": Path.home().as_posix(), "${HOME}": Path.home().as_posix()}
    return re.sub("|".join(map(re.escape, meanings)), lambda found: meanings[found[0]], value)
