"""Runs the converted Parakeet on ONNX Runtime, and decodes its output greedily."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view

from nextcut_engine.arrays import Floats
from nextcut_engine.encoders.mel import mel_filters
from nextcut_engine.encoders.term_boost import TermBoost
from nextcut_engine.media.audio import SAMPLE_RATE
from nextcut_engine.text.words import Word

_FFT_SAMPLES, _WINDOW_SAMPLES, _HOP_SAMPLES = 512, 400, 160
_PREEMPHASIS = 0.97
_FRAME_SECONDS = 8 * _HOP_SAMPLES / SAMPLE_RATE


class ParakeetNetwork:
    """The network, from the folder that `convert_parakeet` wrote."""

    def __init__(self, folder: Path, threads: int) -> None:
        self._config = json.loads((folder / "config.json").read_bytes())
        self._encoder = _open_session(folder / "encoder.onnx", threads)
        # A step is too small to share out.
        self._decoder = _open_session(folder / "decoder.onnx", 1)
        vocabulary = json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]
        # Marks such as <unk> are not text.
        self._pieces = [
            "" if piece.startswith("<") else piece.replace("▁", " ")
            for piece in sorted(vocabulary, key=vocabulary.get)[: self._config["blank_token_id"]]
        ]

    def encode(self, samples: Floats) -> Floats:
        """Returns a frame for every 80 ms of up to 30 seconds of mono audio at 16 kHz."""
        spectrogram = _log_mel(samples, self._config["encoder_config"]["num_mel_bins"])
        return np.asarray(self._encoder.run(None, {"spectrogram": spectrogram[None, None]})[0][0])

    def decode(self, frames: Floats, terms: Sequence[str] = ()) -> list[Word]:
        """Returns the timed words in a clip's frames, with a bias towards the `terms`."""
        return join_pieces(self._search(frames, terms))

    def _search(self, frames: Floats, terms: Sequence[str]) -> Iterator[Word]:
        """Yields the text in timed pieces. One that starts a word begins with a space."""
        config, boost = self._config, TermBoost(terms, self._pieces)
        token = blank = config["blank_token_id"]
        state = np.zeros((2 * config["num_decoder_layers"], frames.shape[1]), np.float32)
        frame = tokens_in_frame = 0
        while frame < len(frames):
            inputs = {"frame": frames[frame], "token": np.array([token]), "state": state}
            (logits,), next_state = self._decoder.run(None, inputs)
            duration = config["durations"][logits[blank + 1 :].argmax()]
            if is_blank := logits[: blank + 1].argmax() == blank:
                duration = max(duration, 1)
            else:
                token, state = boost.choose(logits[:blank]), next_state
                start, end = frame * _FRAME_SECONDS, (frame + duration) * _FRAME_SECONDS
                yield Word(start, end, self._pieces[token])
            tokens_in_frame = 0 if is_blank or duration else tokens_in_frame + 1
            if tokens_in_frame == config["max_symbols_per_step"]:
                duration, tokens_in_frame = 1, 0
            frame += duration


def join_pieces(pieces: Iterable[Word]) -> list[Word]:
    """Joins timed pieces into words, each of which has one space before it.

    Punctuation takes no time, since it is often written at the end of the pause that follows.
    """
    words: list[Word] = []
    for piece in pieces:
        if not words or piece.text.startswith(" "):
            words.append(replace(piece, text=f" {piece.text.lstrip()}"))
        else:
            end = piece.end if any(map(str.isalnum, piece.text)) else words[-1].end
            words[-1] = replace(words[-1], end=end, text=words[-1].text + piece.text)
    return [word for word in words if word.text.strip()]


def _open_session(path: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Threads that spin while they wait take the cores from the video's decoders.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Every clip has another length, so a plan for one's memory is of no use to the next. The arena
    # stays on: glibc reuses aligned blocks so badly that a clip would take 350 MB more without it.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def _log_mel(samples: Floats, bands: int) -> Floats:
    """Returns Parakeet's input: a row every 10 ms, with each band standardised over the clip."""
    samples = np.pad(samples, (0, max(0, 2 * _HOP_SAMPLES - len(samples))))
    emphasised = np.append(samples[:1], samples[1:] - _PREEMPHASIS * samples[:-1])
    windows = sliding_window_view(np.pad(emphasised, _WINDOW_SAMPLES // 2), _WINDOW_SAMPLES)
    windows = windows[::_HOP_SAMPLES][: len(samples) // _HOP_SAMPLES]
    spectra = np.fft.rfft(windows * np.hanning(_WINDOW_SAMPLES).astype(np.float32), _FFT_SAMPLES)
    levels = np.log(np.abs(spectra) ** 2 @ mel_filters(bands, _FFT_SAMPLES).T + 2**-24)
    return np.asarray((levels - levels.mean(0)) / (levels.std(0, ddof=1) + 1e-5), np.float32)
