"""Folders of small files, for tests that never decode them, and a user's home."""


def touch(folder, *names):
    """Makes each file and its parents. A file holds its own name."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name, "utf-8")


def move_user(monkeypatch, home):
    """Makes a folder the user's home on every system, with all their settings inside it."""
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    for name in ("APPDATA", "LOCALAPPDATA", "XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
