"""Deletes the cache, the logs and the downloaded models, for the installer's `--uninstall`."""

import shutil
from contextlib import suppress

from huggingface_hub import CacheNotFound, scan_cache_dir

from nextcut_engine.encoders import hub
from nextcut_engine.encoders.resumable import discard_parts
from nextcut_proto.home import cache_folder, data_folder, moved_home, run_folder


def main() -> None:
    """Keeps the user's data, and whatever may be another program's."""
    _delete_models()
    # It may be a whole drive, with a folder named Cache that was there before.
    if home := moved_home():
        print(f"NEXTCUT_HOME names a folder of your own, so nothing in it is deleted: {home}")
        return
    for folder in (cache_folder(), run_folder()):
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            folder.parent.rmdir()
    print(f"Your settings, projects and own models stay in {data_folder()}")


def _delete_models() -> None:
    for ours in _pinned_models():
        discard_parts(ours.repository)
    with suppress(CacheNotFound):
        downloads = scan_cache_dir()
        # nextcut asks for no branch, so a revision that one names was another program's download.
        revisions = (each for model in downloads.repos for each in model.revisions)
        found = {each.commit_hash for each in revisions if not each.refs}
        downloads.delete_revisions(*found & {ours.revision for ours in _pinned_models()}).execute()


def _pinned_models() -> set[hub.HubModel]:
    """Returns all the models in `hub`, which names them singly or in tables."""
    tables = [value for value in vars(hub).values() if isinstance(value, dict)]
    values = (value for table in (vars(hub), *tables) for value in table.values())
    return {value for value in values if isinstance(value, hub.HubModel)}


if __name__ == "__main__":
    main()
