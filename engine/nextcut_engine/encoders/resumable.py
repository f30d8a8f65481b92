"""Downloads a model's weights into the Hugging Face cache, going on where the last try broke off.

The hub's own download deletes what it has whenever it fails or is cancelled.
"""

import hashlib
import re
from pathlib import Path
from typing import Any

from filelock import FileLock

from nextcut_proto.atomic import delete_file, retry_while_busy


def download_weights(repository: str, revision: str, name: str, progress_bar: Any) -> None:
    """Puts a file of a commit into the cache, where `hf_hub_download` will find it.

    A file whose SHA-256 the hub does not give is left to that function.
    """
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import build_hf_headers

    address = hf_hub_url(repository, name, revision=revision)
    facts = get_hf_file_metadata(address, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    if not re.fullmatch(r"[0-9a-f]{64}", digest := facts.etag or ""):
        return
    blob = _blobs_folder(repository) / digest
    # Not among the blobs: without links, as on Windows, the hub would keep a second copy of one.
    finished = blob.parent.with_name("snapshots") / revision / name
    part = blob.with_suffix(".part")
    blob.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(blob.with_suffix(".lock")):
        if blob.exists() or finished.exists():
            return
        with part.open("ab") as file:
            if file.tell() > (facts.size or 0):
                file.truncate(file.seek(0))
            http_get(
                address,
                file,
                resume_size=file.tell(),
                headers=build_hf_headers(),
                expected_size=facts.size,
                tqdm_class=progress_bar,
            )
        with part.open("rb") as file:
            is_intact = hashlib.file_digest(file, "sha256").hexdigest() == digest
        if not is_intact:
            delete_file(part)
            raise OSError(f"{name} arrived damaged")
        finished.parent.mkdir(parents=True, exist_ok=True)
        retry_while_busy(part.replace, finished)


def discard_parts(repository: str) -> None:
    """Deletes the unfinished downloads of a model."""
    for part in _blobs_folder(repository).glob("*.part"):
        delete_file(part)


def _blobs_folder(repository: str) -> Path:
    from huggingface_hub import constants
    from huggingface_hub.file_download import repo_folder_name

    name = repo_folder_name(repo_id=repository, repo_type="model")
    return Path(constants.HF_HUB_CACHE, name, "blobs")
