"""Loads the smallest Whisper, which times words and detects languages."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from nextcut_engine.encoders.hub import FASTEST_WHISPER, WHISPERS

if TYPE_CHECKING:
    from tokenizers import Tokenizer

    from nextcut_engine.encoders.whisper_layers import Whisper

SMALLEST_WHISPER = WHISPERS[FASTEST_WHISPER]


@dataclass(frozen=True)
class SmallestWhisper:
    """The network and its tokenizer."""

    network: "Whisper"
    tokenizer: "Tokenizer"

    @classmethod
    def load(cls, folder: Path, device: str) -> "SmallestWhisper":
        """Loads both from the model's download folder."""
        from tokenizers import Tokenizer

        from nextcut_engine.encoders.whisper_layers import Whisper

        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        return cls(Whisper(folder, device), tokenizer)
