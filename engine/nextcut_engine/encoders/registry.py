"""Holds one instance of each pretrained network, for all jobs to share."""

from nextcut_engine.encoders.flan_t5 import TitleWriter
from nextcut_engine.encoders.hub import WHISPERS
from nextcut_engine.encoders.lazy import LazyModel
from nextcut_engine.encoders.minilm import TextEncoder
from nextcut_engine.encoders.parakeet import ParakeetTranscriber
from nextcut_engine.encoders.resnet import ResNetEncoder
from nextcut_engine.encoders.siglip import SiglipEncoder
from nextcut_engine.encoders.smallest_whisper import SMALLEST_WHISPER, SmallestWhisper
from nextcut_engine.encoders.speech import SpeechEncoder
from nextcut_engine.encoders.spoken_language import LanguageDetector
from nextcut_engine.encoders.whisper import WhisperTranscriber
from nextcut_engine.encoders.word_attention import WordAttention


class Encoders:
    """The pretrained networks. Creating this is cheap: each loads its weights on first use."""

    def __init__(self) -> None:
        self.resnet = ResNetEncoder()
        self.siglip = SiglipEncoder()
        self.minilm = TextEncoder()
        self.flan_t5 = TitleWriter()
        # By the size of the model, such as "small".
        self.whisper = {size: WhisperTranscriber(model) for size, model in WHISPERS.items()}
        self.parakeet = ParakeetTranscriber()
        smallest_whisper = LazyModel(SMALLEST_WHISPER, SmallestWhisper.load)
        self.word_attention = WordAttention(smallest_whisper)
        self.spoken_language = LanguageDetector(smallest_whisper)
        self.speech = SpeechEncoder()
