"""The pretrained models from Hugging Face, each pinned to a revision and downloaded once."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nextcut_engine.encoders.resumable import download_weights
from nextcut_engine.runtime.task import Task
from nextcut_proto.codes import Code
from nextcut_proto.errors import BadRequestError, ModelUnavailableError
from nextcut_proto.values import Phase


@dataclass(frozen=True)
class HubModel:
    """The files of a model at one revision. `title` is what messages call the model."""

    title: str
    repository: str
    revision: str
    files: tuple[str, ...]
    megabytes: int

    def local_folder(self) -> Path | None:
        """Returns the folder that holds the files, or None if any has not been downloaded."""
        from huggingface_hub import try_to_load_from_cache

        found = [
            try_to_load_from_cache(self.repository, name, revision=self.revision)
            for name in self.files
        ]
        paths = [Path(path) for path in found if isinstance(path, str)]
        return paths[0].parent if len(paths) == len(found) else None

    def fetch(self, task: Task) -> Path:
        """Returns the folder that holds the files. It goes online only if one is missing."""
        if folder := self.local_folder():
            return folder
        from huggingface_hub import hf_hub_download

        stage = f"Downloading the {self.title} ({self.megabytes} MB)"
        task.always_reported().progress(stage, 0, Phase.DOWNLOADING)
        bar = _progress_bar_class(task.always_reported(), stage, self.megabytes * 1e6)
        try:
            for name in self.files:
                if name.endswith(".safetensors"):
                    download_weights(self.repository, self.revision, name, bar)
            paths = [
                hf_hub_download(self.repository, name, revision=self.revision, tqdm_class=bar)
                for name in self.files
            ]
        # The hub lets through the errors of whichever HTTP or Xet client it uses.
        except Exception as error:
            task.check()
            is_default = self in (PARAKEET, WHISPERS[GPU_WHISPER])
            raise ModelUnavailableError(
                f"The {self.title} ({self.repository}, {self.megabytes} MB) could not be "
                f"downloaded from huggingface.co ({type(error).__name__}). Check the connection "
                "and the free disk space, then try again; it is needed only once.",
                code=Code.LARGE_SPEECH_DOWNLOAD_FAILED if is_default else Code.DOWNLOAD_FAILED,
            ) from error
        return Path(paths[0]).parent


def _progress_bar_class(task: Task, stage: str, total_bytes: float) -> Any:
    """Returns a tqdm class that reports a download's progress to the task, and prints nothing.

    The hub makes one or two bars for each file. The weights dwarf the other files, so the largest
    byte count of any bar stands for the whole download.
    """
    from tqdm import tqdm

    max_bytes = 0.0

    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, *args: Any, **options: Any) -> None:
            options["disable"] = True
            super().__init__(*args, **options)

        def update(self, n: float | None = 1) -> None:
            nonlocal max_bytes
            self.n += n or 0
            max_bytes = max(max_bytes, self.n)
            task.progress(stage, max_bytes / total_bytes, Phase.DOWNLOADING)

    return Bar


RESNET = HubModel(
    "image model",
    "timm/resnet50.a1_in1k",
    "767268603ca0cb0bfe326fa87277f19c419566ef",
    ("model.safetensors",),
    megabytes=102,
)
SIGLIP = HubModel(
    "keyword search model",
    "google/siglip-base-patch16-224",
    "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    (
        "config.json",
        "special_tokens_map.json",
        "spiece.model",
        "tokenizer.json",
        "tokenizer_config.json",
        "model.safetensors",
    ),
    megabytes=816,
)
_WHISPER_FILES = (
    "added_tokens.json",
    "config.json",
    "generation_config.json",
    "merges.txt",
    "normalizer.json",
    "preprocessor_config.json",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "vocab.json",
    "model.safetensors",
)
# Accurate enough to tell whether subtitles match the audio.
FASTEST_WHISPER = "tiny"
# For the languages that Parakeet does not know, and for translating, which turbo does badly.
USUAL_WHISPER = "small"
GPU_WHISPER = "large-v3-turbo"
PARAKEET_NAME = "parakeet"
WHISPERS = {
    size: HubModel(
        "transcription model", f"openai/whisper-{size}", revision, _WHISPER_FILES, megabytes
    )
    for size, revision, megabytes in (
        ("tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af", 156),
        ("base", "e37978b90ca9030d5170a5c07aadb050351a65bb", 295),
        ("small", "973afd24965f72e36ca33b3055d56a652f456b4d", 971),
        (GPU_WHISPER, "41f01f3fe87f28c78e2fbf8b568835947dd65ed9", 1622),
    )
}
PARAKEET = HubModel(
    "transcription model",
    "nvidia/parakeet-tdt-0.6b-v3",
    "541d1f99c6b0c3cd0b11a95167540bb8edefd82b",
    ("config.json", "tokenizer.json", "model.safetensors"),
    megabytes=2509,
)
SPEECH_MODELS = {PARAKEET_NAME: PARAKEET, **WHISPERS}
MINILM = HubModel(
    "text model",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    (
        "config.json",
        "special_tokens_map.json",
        "tokenizer.json",
        "tokenizer_config.json",
        "model.safetensors",
    ),
    megabytes=480,
)
FLAN_T5 = HubModel(
    "title model",
    "google/flan-t5-base",
    "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
    (
        "config.json",
        "special_tokens_map.json",
        "spiece.model",
        "tokenizer.json",
        "tokenizer_config.json",
        "model.safetensors",
    ),
    megabytes=994,
)


def requested_speech_model(requested: str = "") -> str:
    """Returns the requested speech model, else `NEXTCUT_SPEECH_MODEL`, else "" for the default."""
    name = requested or os.environ.get("NEXTCUT_SPEECH_MODEL", "")
    offered = [other for other in SPEECH_MODELS if other != GPU_WHISPER]
    if name and name not in offered:
        reason = f"is not a transcription model. Give one of {', '.join(offered)}."
        raise BadRequestError(reason, option="speech_model", value=name)
    return name


def whisper_size(requested: str = "") -> str:
    """Returns the size of Whisper that translates, and that transcribes where Parakeet cannot."""
    name = requested_speech_model(requested)
    return name if name in WHISPERS else USUAL_WHISPER
