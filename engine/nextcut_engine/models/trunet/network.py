"""TruNet's networks: the boundary aware network (BAN) and the fast-forward LSTM (FF-LSTM).

Checkpoints store the names of the submodules, parameters and buffers, and of the config's fields,
so those cannot change without a new format version.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from nextcut_engine.models.trunet.features import NUM_GLOBAL_FEATURES, NUM_POSITION_FEATURES
from nextcut_engine.models.trunet.ff_lstm import FFLSTM
from nextcut_engine.models.trunet.inputs import STREAMS
from nextcut_engine.models.trunet.sentence_network import SentenceBAN
from nextcut_engine.models.trunet.shorts.network import ShortsNet

# The BAN's classes.
BACKGROUND, STORY, BEGINNING, END = range(4)
WINDOW_SECONDS = 7
NUM_STEP_FEATURES = 19
NUM_LENGTH_FEATURES = 3
# `DurationPrior` predicts a story's length as a multiple of this.
_REFERENCE_SECONDS = 100


@dataclass(frozen=True)
class TruNetConfig:
    """The architecture of a TruNet model."""

    # "relations" or "raw", as in `extract_features`.
    inputs: str
    # The number of features of each stream. A stream that is not listed is not used.
    features: dict[str, int]
    width: int = 32
    # The number of BANs in the ensemble.
    members: int = 3
    # False for the plain stack of LSTMs that the paper compares with.
    fast_forward: bool = True
    # The size of `TalkNet`. A model without one, as in format 1, reads talk like anything else.
    talk_width: int = 64
    talk_members: int = 0
    # The number of BANs in `ShortsNet`. Formats 1 and 2 have none.
    shorts_members: int = 0


class BANInput(NamedTuple):
    """A batch of windows of consecutive seconds."""

    # (windows, seconds, features) for each stream. One that all windows lack may be left out.
    features: dict[str, Tensor]
    # (windows, seconds, 2)
    position: Tensor
    # (windows, 9)
    global_features: Tensor


class BAN(nn.Module):
    """Classifies a second as background, within a story, or a story's beginning or end.

    Each stream goes through its own MLP, whose two layers are in `readers` and `mixers`. The
    results are weighted by `gate` and added to `setting`, which embeds the position in the
    recording. An LSTM then reads the window of seconds around the one to classify.
    """

    def __init__(self, config: TruNetConfig) -> None:
        super().__init__()
        width = config.width
        self.readers = nn.ModuleDict(
            {
                name: nn.Sequential(
                    nn.Dropout(0.25), nn.Linear(size, width), nn.GELU(), nn.Dropout(0.1)
                )
                for name, size in config.features.items()
            }
        )
        self.mixers = nn.ModuleDict({name: nn.Linear(width, width) for name in config.features})
        self.gate = _mlp(NUM_GLOBAL_FEATURES, 16, len(STREAMS))
        self.setting = nn.Linear(NUM_POSITION_FEATURES, width)
        self.lstm = nn.LSTM(width, width, batch_first=True)
        self.classify = nn.Linear(width, 4)

    def stream_weights(self, global_features: Tensor) -> Tensor:
        """Returns each stream's weight, from 0 to 1, with shape (..., 3). An absent one gets 0."""
        weights: Tensor = (2 + 2 * self.gate(global_features)).sigmoid() * global_features[
            ..., : len(STREAMS)
        ]
        return weights

    def encode(self, windows: BANInput) -> Tensor:
        """Fuses the streams into one vector for each second: (windows, seconds, width)."""
        weights = self.stream_weights(windows.global_features)
        encoded: Tensor = self.setting(windows.position)
        for name, features in windows.features.items():
            if name in self.readers:
                stream = self.mixers[name](self.readers[name](features))
                encoded = encoded + weights[:, STREAMS.index(name), None, None] * stream
        return encoded

    def class_logits(self, encoded: Tensor) -> Tensor:
        """Maps encoded windows to the class logits of their middle seconds: (windows, 4)."""
        logits: Tensor = 4 * self.classify(self.lstm(encoded)[0].mean(1))
        return logits

    def forward(self, windows: BANInput) -> Tensor:
        """Returns the class logits of each window's middle second, with shape (windows, 4)."""
        return self.class_logits(self.encode(windows))


class DurationPrior(nn.Module):
    """Predicts how long a recording's stories typically are."""

    def __init__(self) -> None:
        super().__init__()
        self.guess = _mlp(NUM_GLOBAL_FEATURES, 16, 1)

    def forward(self, global_features: Tensor) -> Tensor:
        """Maps global features, (..., 9), to the log of a duration in seconds, (...)."""
        log_seconds: Tensor = (
            self.guess(global_features)[..., 0] + torch.tensor(_REFERENCE_SECONDS).log()
        )
        return log_seconds


class TalkNet(nn.Module):
    """The networks for continuous talk, which `TalkDetector` runs in turn."""

    def __init__(self, config: TruNetConfig) -> None:
        super().__init__()
        self.bans = nn.ModuleList(
            SentenceBAN(config.talk_width) for _ in range(config.talk_members)
        )
        # From `TalkDetector.length_features` to the log of the mean story's length.
        self.length = nn.Linear(NUM_LENGTH_FEATURES, 1)


class TruNet(nn.Module):
    """Holds the model's networks. It has no `forward`, because `StoryDetector` runs them in turn.

    `bans` is an ensemble of BANs, `pace` is the `DurationPrior`, and `judge` is the FF-LSTM.
    They read films and music. `talk` holds their counterparts for the chapters of continuous talk,
    and `shorts` those for its shorts.
    """

    # Added to the BAN's logits. Training samples far more background than recordings hold.
    class_prior: Tensor

    def __init__(self, config: TruNetConfig) -> None:
        super().__init__()
        self.config = config
        self.bans = nn.ModuleList(BAN(config) for _ in range(config.members))
        self.register_buffer("class_prior", torch.zeros(4))
        self.pace = DurationPrior()
        self.judge = film_ff_lstm(config)
        self.talk = TalkNet(config) if config.talk_members else None
        self.shorts = (
            ShortsNet(config.talk_width, config.shorts_members) if config.shorts_members else None
        )


def film_ff_lstm(config: TruNetConfig) -> FFLSTM:
    """Returns an untrained FF-LSTM that reads the output of `ProposalFeatures`."""
    features = NUM_STEP_FEATURES + config.width * (config.inputs == "raw")
    return FFLSTM(features, config.width // 2, config.fast_forward)


def _mlp(inputs: int, width: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), nn.Tanh(), nn.Linear(width, outputs))
