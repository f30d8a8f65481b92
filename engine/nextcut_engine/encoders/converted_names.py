"""Names the converted copies of the models, and tells which ones an upgrade has left unused."""

import re
from functools import cache
from importlib.metadata import version

from nextcut_engine.encoders.adapters import CONTEXT_ADAPTER, OPENINGS_ADAPTER, TITLE_ADAPTER
from nextcut_engine.encoders.hub import MINILM, PARAKEET, WHISPERS

# Raise this with any change to what `convert_parakeet` writes.
_PARAKEET_VERSION = 2


@cache
def ct2_name(revision: str, reduce_range: bool = False) -> str:
    """Returns the name of the CTranslate2 version of the weights with that revision."""
    return f"{revision}-{version('ctranslate2')}{'-reduced' * reduce_range}"


def parakeet_name(revision: str) -> str:
    """Returns the name of the ONNX version of Parakeet."""
    return f"{revision}-onnx-{_PARAKEET_VERSION}"


def is_superseded(name: str) -> bool:
    """Whether a name is that of a converted copy, but of none that a job would use."""
    current = {
        parakeet_name(PARAKEET.revision),
        ct2_name(TITLE_ADAPTER.revision),
        *(ct2_name(whisper.revision) for whisper in WHISPERS.values()),
        *(ct2_name(text.revision, True) for text in (MINILM, CONTEXT_ADAPTER, OPENINGS_ADAPTER)),
    }
    return re.match("[0-9a-f]{40}-", name) is not None and name not in current
