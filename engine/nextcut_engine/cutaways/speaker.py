"""Finds where a talk shows its speaker, which cutaways may cover."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np

from nextcut_engine.analysis.frame_features import FrameFeatures
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Flags, Floats, l2_normalize, true_runs
from nextcut_engine.encoders.resnet import EMBEDDING_DIM
from nextcut_engine.next_shot.query import ranges_with_speech
from nextcut_engine.next_shot.shot_features import SAME_SPEAKER
from nextcut_engine.recording.composition import Clip, Composition, trim_clips
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.words import Word
from nextcut_proto.time import Span
from nextcut_proto.values import MediaRange

# A file that is never heard is a second camera if it records the speech and shows for this long.
_MIN_CAMERA_SECONDS = 20
_LISTENING_SECONDS = 6
_MAX_SYNC_ERROR = Fraction(1, 2)
# A layer that lasts longer is a logo or a frame, and no reason to stay on the speaker.
_MAX_OVERLAY_SECONDS = Fraction(30)
# Within a clip, a view is the speaker's if so many samples show it, which is over ten seconds.
_MIN_SPEAKER_SAMPLES = 6
# If fewer samples are of such views, the camera moves, and the rest is no B-roll.
_MIN_STEADY_SHARE = 0.6
# A cosine. Above it, a rare view is the speaker with a gesture or a caption.
_MAX_B_ROLL_SIMILARITY = 0.55
_MAX_COMPARED_SAMPLES = 500


@dataclass(frozen=True)
class Speaker:
    """How a talk shows its speaker. Times are on the recording's clock."""

    # The video clips that were filmed as the words were said, in order.
    clips: list[Clip]
    # What the talk shows besides: B-roll, graphics, and shots without speech.
    other_pictures: list[Span]
    # ResNet-50's embeddings of the speaker's set-ups, of shape (samples, 2048).
    setups: Floats


def find_speaker(
    store: AnalysisStore, recording: Composition, words: Sequence[Word], task: Task
) -> Speaker:
    """Tells the speaker's shots from B-roll, in a timeline and inside an edited video."""
    clips = _speaker_clips(store, recording, words, task)
    files = {clip.media.sha256: clip.media for clip in clips}
    features = {
        key: store.frame_features(media, task.new_progress().part(number, len(files)))
        for number, (key, media) in enumerate(files.items())
    }
    own = {clip.position for clip in clips}
    others = [clip.position for clip in recording.video_clips if clip.position not in own]
    others += [
        layer.position
        for layer, clip in recording.layers
        if clip and clip.media.sha256 not in files
        if layer.position.duration < min(_MAX_OVERLAY_SECONDS, recording.duration / 2)
    ]
    spans, embeddings = _samples(clips, features)
    is_other = _is_b_roll(embeddings)
    others += [Span(spans[a].start, spans[b - 1].end) for a, b in true_runs(is_other)]
    return Speaker(clips, others, _thinned(embeddings[~is_other]))


def _speaker_clips(
    store: AnalysisStore, recording: Composition, words: Sequence[Word], task: Task
) -> list[Clip]:
    """Returns the video clips that were filmed as the words under them were said."""
    middles = np.array([word.middle for word in words])
    by_file: dict[str, list[Clip]] = defaultdict(list)
    for clip in recording.video_clips:
        by_file[clip.media.sha256].append(clip)
    heard_files = {clip.media.sha256 for clip in recording.audio_clips}

    def spoken_part(clip: Clip) -> Clip | None:
        first = int(np.searchsorted(middles, float(clip.position.start)))
        start = Fraction(middles[first]) if first < len(middles) else clip.position.end
        return clip.trim_to(Span(start, start + _LISTENING_SECONDS))

    def from_file(clips: list[Clip]) -> list[Clip]:
        parts = list(filter(None, map(spoken_part, clips)))
        if not parts:
            return []
        part = max(parts, key=lambda part: part.position.duration)
        heard = {clip.media.sha256 for clip in trim_clips(recording.audio_clips, part.position)}
        if part.media.sha256 in heard_files:
            clips = list(_heard_in_sync(clips, recording))
        elif _seconds(clips) < _MIN_CAMERA_SECONDS:
            return []
        speaks = heard == {part.media.sha256} or ranges_with_speech(
            store, [MediaRange(part.media.path, part.span)], task
        )
        return clips if speaks else []

    found = [clip for clips in by_file.values() for clip in from_file(clips)]
    # A camera without sound, beside a recorder, shows for most of the time.
    longest = max(by_file.values(), key=_seconds, default=[])
    if not found and _seconds(longest) > recording.duration / 2:
        found = longest
    return sorted(found, key=lambda clip: clip.position)


def _seconds(clips: Sequence[Clip]) -> Fraction:
    return sum((clip.position.duration for clip in clips), Fraction(0))


def _heard_in_sync(clips: Sequence[Clip], recording: Composition) -> Iterator[Clip]:
    """Yields those of one file's video clips under which its own sound plays in sync."""
    sounds = [a for a in recording.audio_clips if a.media.sha256 == clips[0].media.sha256]
    starts, ends = np.array([(a.position.start, a.position.end) for a in sounds], float).T
    for clip in clips:
        under = (starts < float(clip.position.end)) & (ends > float(clip.position.start))
        offsets = (
            sounds[row].media_time(clip.position.middle) - clip.media_time(clip.position.middle)
            for row in np.flatnonzero(under)
        )
        if any(abs(offset) < _MAX_SYNC_ERROR for offset in offsets):
            yield clip


def _samples(
    clips: Sequence[Clip], features: Mapping[str, FrameFeatures]
) -> tuple[list[Span], Floats]:
    """Returns the embeddings of the clips' coarse samples, and the time that each stands for."""
    spans: list[Span] = []
    embeddings = [np.zeros((0, EMBEDDING_DIM), np.float32)]
    for clip in clips:
        frames = features[clip.media.sha256]
        rows = list(frames.rows_in(clip.span))
        embeddings.append(frames.embedding[rows].astype(np.float32))
        spans += _nearest_times(clip, frames.seconds[rows])
    return spans, l2_normalize(np.concatenate(embeddings))


def _nearest_times(clip: Clip, seconds: Floats) -> Iterator[Span]:
    """Yields the part of a clip that is nearest to each of its samples."""
    start, end = clip.position.start, clip.position.end
    positions = (clip.position_of(Fraction(time)) for time in seconds.tolist())
    times = sorted(min(max(position, start), end) for position in positions)
    edges = [start, *((one + other) / 2 for one, other in pairwise(times)), end]
    return map(Span, edges, edges[1:])


def _thinned(embeddings: Floats) -> Floats:
    return embeddings[:: 1 + len(embeddings) // _MAX_COMPARED_SAMPLES]


def _is_b_roll(embeddings: Floats) -> Flags:
    """Flags the samples of short views that are cut into a talk with a steady camera."""
    if not len(embeddings):
        return np.zeros(0, bool)
    shares = np.mean(embeddings @ _thinned(embeddings).T > SAME_SPEAKER, axis=1)
    is_steady = shares * len(embeddings) >= _MIN_SPEAKER_SAMPLES
    if is_steady.mean() < _MIN_STEADY_SHARE:
        return np.zeros(len(embeddings), bool)
    nearest = (embeddings @ _thinned(embeddings[is_steady]).T).max(axis=1)
    return np.asarray(~is_steady & (nearest < _MAX_B_ROLL_SIMILARITY))
