"""Deletes the cache, the logs and the downloaded models, for the installer's `--uninstall`."""

import shutil
from contextlib import suppress

from huggingface_hub import CacheNotFound, scan_cache_dir

from nextcut_engine.encoders import hub
from nextcut_engine.encoders.resumable import discard_parts
from nextcut_proto.home import cache_folder, data_folder, run_folder


def main() -> None:
    """Keeps the user's data, and whatever else is in the Hugging Face cache."""
    for ours in _pinned_models():
        discard_parts(ours.repository)
    with suppress(CacheNotFound):
        downloads = scan_cache_dir()
        found = {each.commit_hash for model in downloads.repos for each in model.revisions}
        downloads.delete_revisions(*found & {ours.revision for ours in _pinned_models()}).execute()
    for folder in (cache_folder(), run_folder()):
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            folder.parent.rmdir()
    print(f"Your settings, projects and own models stay in {data_folder()}")


def _pinned_models() -> set[hub.HubModel]:
    """Returns all the models in `hub`, which names them singly or in tables."""
    tables = [value for value in vars(hub).values() if isinstance(value, dict)]
    values = (value for table in (vars(hub), *tables) for value in table.values())
    return {value for value in values if isinstance(value, hub.HubModel)}


if __name__ == "__main__":
    main()
