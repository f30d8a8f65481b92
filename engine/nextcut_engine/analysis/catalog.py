"""Declares each cached analysis: its name, its version, and what its results depend on.

These make up the cache key, so a change discards only the entries that it affects. Raise an
analysis's version with any change to what it measures or stores. Those derived from it follow.
"""

from dataclasses import dataclass, replace
from typing import Protocol

from nextcut_engine.encoders.adapters import CONTEXT_ADAPTER, OPENINGS_ADAPTER, TITLE_ADAPTER
from nextcut_engine.encoders.haar import HAAR_CASCADES
from nextcut_engine.encoders.hub import MINILM, RESNET, SIGLIP
from nextcut_engine.encoders.smallest_whisper import SMALLEST_WHISPER
from nextcut_engine.encoders.speech import SPEECH_WHISPER
from nextcut_engine.encoders.vad import SILERO_VAD


class PretrainedModel(Protocol):
    """A pretrained model, as far as a cache key is concerned."""

    @property
    def revision(self) -> str:
        """A string that changes whenever the weights do."""


@dataclass(frozen=True)
class Analysis:
    """A kind of cache entry, or a step that several kinds share."""

    # No two analyses may have the same name.
    name: str
    version: int
    # The models that it runs itself. Those of `derived_from` count without being listed.
    models: tuple[PretrainedModel, ...] = ()
    derived_from: tuple["Analysis", ...] = ()
    # Whether its own result differs when `AnalysisStore.decodes_all` is set.
    takes_decoding_shortcuts: bool = False

    def with_model(self, model: PretrainedModel) -> "Analysis":
        """Returns the analysis as it is with one more model, for a model that a request chooses."""
        return replace(self, models=(*self.models, model))

    def key(self, decodes_all: bool = False) -> str:
        """Returns the start of its entries' keys, which names everything that they depend on."""
        parts = [f"v{self.version}", *(model.revision for model in self.models)]
        if decodes_all and self.takes_decoding_shortcuts:
            parts.append("without shortcuts")
        parts += [source.key(decodes_all) for source in self.derived_from]
        return f"{self.name}({', '.join(parts)})"


# These two are stored under a file's stat key. All others are stored under what they read: the
# SHA-256 of files, or a digest of texts or samples.
FILE_HASH = Analysis("file hash", version=1)
PROBE = Analysis("probe", version=1)

LOCATION = Analysis("location", version=1)

# Shared steps, which have no entries of their own. Decoding is the code in `media/`, and for audio
# also the mixing in `recording/audio_mix.py`.
VIDEO_DECODING = Analysis(
    "video decoding", version=1, derived_from=(PROBE,), takes_decoding_shortcuts=True
)
AUDIO_DECODING = Analysis("audio decoding", version=1, derived_from=(PROBE,))
# `FrameFeatures.of`, with the `Thumbnail` that gives its exposure and sharpness.
FRAME_FEATURES = Analysis(
    "frame features", version=2, models=(RESNET,), derived_from=(VIDEO_DECODING,)
)

# Video.
COARSE_TIER = Analysis("coarse tier", version=3, derived_from=(FRAME_FEATURES,))
LONG_GOPS = Analysis("long GOPs", version=1, derived_from=(VIDEO_DECODING,))
SKIM = Analysis("skim", version=2, derived_from=(COARSE_TIER,))
CLOSE_SAMPLES = Analysis("close samples", version=1, derived_from=(FRAME_FEATURES,))
# This includes everything in `shot_detection/`, and its weights.
EXACT_TIER = Analysis("exact tier", version=4, derived_from=(VIDEO_DECODING,))
EXACT_TIER_WITH_FEATURES = Analysis(
    "exact tier with features", version=1, derived_from=(EXACT_TIER, FRAME_FEATURES)
)
IMAGE_EMBEDDINGS = Analysis(
    "image embeddings", version=1, models=(SIGLIP,), derived_from=(COARSE_TIER,)
)
# This includes everything in `subjects/`, and `rendering/compositing.py`.
SUBJECTS = Analysis("subjects", version=1, models=(HAAR_CASCADES,), derived_from=(EXACT_TIER,))

# Audio.
AUDIO_FEATURES = Analysis(
    "audio features", version=1, models=(SILERO_VAD,), derived_from=(AUDIO_DECODING,)
)
VOICE_ACTIVITY = Analysis(
    "voice activity", version=1, models=(SILERO_VAD,), derived_from=(AUDIO_DECODING,)
)
# This includes everything in `music/`, and the beat network's weights.
MUSIC_STRUCTURE = Analysis("music structure", version=3, derived_from=(AUDIO_DECODING,))
SOUND_LEVELS = Analysis("sound levels", version=1, derived_from=(AUDIO_DECODING,))

# The frames that a `FrameSearch` needs. This includes the code of every search.
SEARCHED_FRAMES = Analysis(
    "searched frames", version=1, derived_from=(EXACT_TIER, COARSE_TIER, VOICE_ACTIVITY)
)

# Speech. The caller adds the speech models with `with_model`. A batch, or the language of a clip,
# is stored under a digest of its samples, so no model need run again after a change upstream that
# leaves those the same.
SPOKEN_LANGUAGE = Analysis("spoken language", version=1, models=(SMALLEST_WHISPER,))
TRANSCRIPT_BATCH = Analysis("transcript batch", version=2)
TRANSCRIPT = Analysis("transcript", version=1, derived_from=(TRANSCRIPT_BATCH, AUDIO_FEATURES))
WORD_TIMES = Analysis(
    "word times", version=1, models=(SMALLEST_WHISPER,), derived_from=(AUDIO_FEATURES,)
)
# The voice detector picks the track that is translated.
TRANSLATION = Analysis(
    "translation", version=1, models=(SILERO_VAD,), derived_from=(AUDIO_DECODING,)
)

# Tightening. The states are stored only in training. The caller adds the heads to `SPEECH_SOUNDS`.
ACOUSTICS = Analysis("acoustics", version=1, models=(SILERO_VAD,), derived_from=(AUDIO_DECODING,))
SPEECH_STATES = Analysis("speech states", version=1, models=(SPEECH_WHISPER, SILERO_VAD))
SPEECH_SOUNDS = Analysis(
    "speech sounds", version=1, models=(SPEECH_WHISPER,), derived_from=(AUDIO_DECODING,)
)
TAKE_TEXT = Analysis(
    "take text", version=1, models=(SPEECH_WHISPER,), derived_from=(AUDIO_DECODING,)
)

# Text. The subtitles are stored as words, so this includes `text.subtitles.words_of`.
EMBEDDED_SUBTITLES = Analysis("embedded subtitles", version=1, derived_from=(PROBE,))
PROMPT_EMBEDDING = Analysis("prompt embedding", version=1, models=(SIGLIP,))
TEXT_EMBEDDINGS = Analysis("text embeddings", version=1, models=(MINILM,))
CONTEXT_EMBEDDINGS = Analysis("context embeddings", version=1, models=(CONTEXT_ADAPTER,))
OPENING_SCORES = Analysis("opening scores", version=1, models=(OPENINGS_ADAPTER,))
WORD_SURPRISALS = Analysis("word surprisals", version=1, models=(MINILM,))
TITLE_CANDIDATES = Analysis("title candidates", version=1, models=(TITLE_ADAPTER, MINILM))
