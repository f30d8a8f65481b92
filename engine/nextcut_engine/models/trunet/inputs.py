"""TruNet's input: the video, audio and text streams of a recording.

Times are seconds from the start of the streams.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from nextcut_engine.arrays import Flags, Floats, Ints, l2_normalize, true_runs

STREAMS = ("picture", "sound", "words")
# With less speech than this share of the time, the video tells the story, as in a film.
MIN_TALK_FRACTION = 0.5
# Video that varies less than this is one static scene. Normalising it would only amplify noise.
_MIN_CENTRED_NORM = 0.25
_MAX_EMBEDDING_DIM = 512
# A shot is new if it is less similar than this to every one of the last few minutes.
_NEW_SHOT_SIMILARITY, _MEMORY_SECONDS = 0.8, 240

# A start and an end, in seconds.
Interval = tuple[float, float]


@dataclass(frozen=True)
class VideoStream:
    """The video stream, with one row for each shot. A shot lasts until the next one starts."""

    starts: Floats
    # Image embeddings, with shape (shots, dim).
    embeddings: Floats
    # Hue histograms, with shape (shots, bins).
    hue: Floats
    # The times at which the picture has faded to black or to white.
    fades: tuple[float, ...] = ()

    @cached_property
    def centred_embeddings(self) -> Floats:
        """The embeddings less their mean, which leaves what sets each shot apart from the rest.

        Those with more than 512 dimensions are first reduced to 512 by a fixed random projection,
        so that the size does not depend on the backbone.
        """
        embeddings = l2_normalize(self.embeddings.astype(np.float32))
        if embeddings.shape[1] > _MAX_EMBEDDING_DIM:
            shape = (embeddings.shape[1], _MAX_EMBEDDING_DIM)
            projection = np.random.default_rng(0).standard_normal(shape, np.float32)
            embeddings = l2_normalize(embeddings @ projection)
        return _centre(embeddings)

    @cached_property
    def centred_hue(self) -> Floats:
        """The square roots of the hue histograms, less their mean."""
        return _centre(l2_normalize(np.sqrt(self.hue.astype(np.float32))))

    @property
    def new_shot_starts(self) -> Floats:
        """The starts of the shots that show something new, and not an earlier camera's view."""
        embeddings = l2_normalize(self.embeddings.astype(np.float32))
        firsts = np.maximum(np.searchsorted(self.starts, self.starts - _MEMORY_SECONDS) - 1, 0)
        return np.array(
            [
                self.starts[shot]
                for shot in range(1, len(embeddings))
                if (embeddings[firsts[shot] : shot] @ embeddings[shot]).max() < _NEW_SHOT_SIMILARITY
            ]
        )

    def shot_at(self, seconds: Floats) -> Ints:
        """Returns the row of the shot that is on screen at each of these times."""
        return np.maximum(np.searchsorted(self.starts, seconds, "right") - 1, 0)


@dataclass(frozen=True)
class TextStream:
    """The text stream, with one row for each sentence of the transcript."""

    starts: Floats
    ends: Floats
    # Sentence embeddings, with shape (sentences, dim).
    embeddings: Floats
    # The cosine to each of the `DISCOURSE_MARKERS`, the phrases that open and close a topic.
    marker_similarities: Floats
    # A hashed bag of words: 1 for each bucket that one of the sentence's words falls in.
    terms: Ints
    word_counts: Ints
    is_question: Flags
    # False if only a pause or its length ended the sentence, so that it may go on in the next.
    is_closed: Flags
    # Whether it refers back to the sentence before, as "so that's why" does.
    needs_prior_context: Flags
    # Hashes of the sentence's first and last words, with shape (sentences, 32).
    tokens: Ints
    # A number for each speaker. It is the same throughout if the transcript names none.
    speakers: Ints

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, rows: Ints | Flags) -> "TextStream":
        """Returns the sentences that these indices or this mask select."""
        return TextStream(*(getattr(self, field.name)[rows] for field in fields(self)))

    @cached_property
    def centred_embeddings(self) -> Floats:
        """The embeddings less their mean, which leaves what sets each sentence apart.

        Each is weighted by its number of words, so that a short "yeah, right" counts for little.
        """
        weights = np.clip(self.word_counts - 1.5, 0.1, 16).astype(np.float32)[:, None] / 16
        embeddings = self.embeddings.astype(np.float32)
        centred: Floats = weights * (embeddings - (weights * embeddings).sum(0) / weights.sum())
        return centred

    @cached_property
    def tf_idf(self) -> Floats:
        """Each sentence's centred TF-IDF vector, with shape (sentences, buckets).

        The documents are the recording's 40-second blocks.
        """
        occurs = self.terms.astype(np.float32)
        _, block_starts = np.unique(self.starts // 40, return_index=True)
        document_frequency = (np.add.reduceat(occurs, block_starts) > 0).mean(0)
        weighted = occurs * (-np.log(np.maximum(document_frequency, 0.04))).astype(np.float32)
        totals = weighted.sum(1, keepdims=True)
        centred: Floats = weighted - totals * weighted.sum(0) / max(totals.sum(), 1e-6)
        return centred


@dataclass(frozen=True)
class Streams:
    """The streams of one recording. One that the recording lacks is None.

    Checkpoints refer to the streams by these fields' names: `picture` is the video, `sound` the
    audio and `words` the text.
    """

    seconds: int
    picture: VideoStream | None = None
    # The level of each frequency band in dBFS, with shape (seconds, bands).
    sound: Floats | None = None
    words: TextStream | None = None
    # Whether each second holds applause, which belongs to the story before it.
    applause: Flags | None = None
    # The times at which dead air or credits were removed. No story crosses one.
    breaks: tuple[int, ...] = ()

    @property
    def present(self) -> tuple[str, ...]:
        """The names of the streams that the recording has."""
        return tuple(name for name in STREAMS if getattr(self, name) is not None)

    @property
    def is_spoken(self) -> bool:
        """Whether speech fills over 30% of the time, which is more than the odd line of
        dialogue.
        """
        text = self.words
        return text is not None and bool(np.sum(text.ends - text.starts) > 0.3 * self.seconds)

    def only(self, *names: str) -> "Streams":
        """Returns a copy that has only the named streams."""
        return replace(self, **{name: None for name in STREAMS if name not in names})  # type: ignore[arg-type]

    def splice(self, keep: Flags) -> "Streams":
        """Removes the seconds for which `keep` is false, and closes the gaps.

        Each join becomes one of the new `breaks`. No word may lie in a second that is removed.
        """
        old_times, new_times = np.arange(self.seconds + 1), np.append(0, np.cumsum(keep))
        video, text = self.picture, self.words
        if video is not None:
            starts = np.interp(video.starts, old_times, new_times)
            is_kept = np.diff(starts, append=new_times[-1]) > 0
            fades = tuple(np.interp(video.fades, old_times, new_times).tolist())
            video = VideoStream(
                starts[is_kept], video.embeddings[is_kept], video.hue[is_kept], fades
            )
        if text is not None:
            starts, ends = (
                np.interp(times, old_times, new_times) for times in (text.starts, text.ends)
            )
            text = replace(text, starts=starts, ends=ends)
        audio = None if self.sound is None else self.sound[keep]
        applause = None if self.applause is None else self.applause[keep]
        breaks = tuple(int(new_times[start]) for start, _ in true_runs(keep)[1:])
        return Streams(int(new_times[-1]), video, audio, text, applause, breaks)

    def content_by_second(self) -> dict[str, Floats]:
        """Returns the content of the streams as arrays with shape (seconds, dim).

        The sum of a range of rows describes that interval. The keys are "video_embeddings" for the
        video, "bands" for the audio, and "text_embeddings" and "keywords" for the text. A stream
        that is absent has no entries.
        """
        content = {}
        if self.picture is not None:
            shots = self.picture.shot_at(np.arange(self.seconds) + 0.5)
            content["video_embeddings"] = self.picture.centred_embeddings[shots]
        if self.sound is not None:
            levels = self.sound.astype(np.float32)
            content["bands"] = (levels - levels.mean(0)) / 30
        if self.words is not None:
            middles = ((self.words.starts + self.words.ends) / 2).astype(int)
            by_sentence = {
                "text_embeddings": self.words.centred_embeddings,
                "keywords": self.words.tf_idf,
            }
            for name, rows in by_sentence.items():
                content[name] = np.zeros((self.seconds, rows.shape[1]), np.float32)
                for second, row in zip(middles.clip(0, self.seconds - 1), rows, strict=True):
                    content[name][second] += row
        return content


def _centre(vectors: Floats) -> Floats:
    """Subtracts the mean row, and scales all but the shortest rows to length 1."""
    centred: Floats = vectors - vectors.mean(0)
    lengths: Floats = np.linalg.norm(centred, axis=1, keepdims=True)
    return centred / np.maximum(lengths, _MIN_CENTRED_NORM)
