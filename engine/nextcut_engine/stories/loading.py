"""Analyses a recording for a stories request, and keeps the last few in memory."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from nextcut_engine.analysis.skim import is_skimmable, skim
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.analysis.text_embeddings import build_text_stream
from nextcut_engine.checkpoints import load_stories_model
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.composition import Composition
from nextcut_engine.recording.subtitle_choice import TextCheck, subtitle_digests
from nextcut_engine.recording.transcription import WordsCallback
from nextcut_engine.runtime.lru import LruCache
from nextcut_engine.runtime.parallel import thread_map
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.inputs import StoryInputs
from nextcut_engine.stories.validation import empty_recording_error
from nextcut_engine.text.fonts import Fonts
from nextcut_engine.text.words import join_words
from nextcut_proto.values import StoriesRequest, StorySource

if TYPE_CHECKING:
    from nextcut_engine.models.trunet.inference import StoryDetector


class _Analysed(NamedTuple):
    inputs: StoryInputs
    detector: "StoryDetector"
    # As `subtitle_digests` gave them before the analysis.
    subtitles: dict[Path, str]


# An entry holds the features of a whole recording, so only a few are kept.
_RECENT_RECORDINGS: LruCache[StorySource, _Analysed] = LruCache(capacity=3)


def analyse_recording(
    store: AnalysisStore,
    recording: Composition,
    request: StoriesRequest,
    task: Task,
    on_words: WordsCallback | None = None,
) -> tuple[StoryInputs, "StoryDetector"]:
    """Analyses a recording, and returns its inputs with a detector for them.

    The last few results stay in memory, so that asking for another length is immediate.
    """
    font = request.font and store.allowlist.check(request.font)
    check = Fonts(font).prepare if request.for_captions else None
    network = load_stories_model(store.allowlist.check_model_name(request.model)).network
    recent = _RECENT_RECORDINGS.get(store, recording.source)
    subtitles = subtitle_digests(store, recording)
    if (
        recent is not None
        and (recent.inputs.recording, recent.subtitles) == (recording, subtitles)
        and recent.detector.model is network
        and not recent.inputs.audio.transcript.lacks_a_model
    ):
        if check:
            check(join_words(recent.inputs.audio.transcript.words))
        return recent.inputs, recent.detector
    audio = _analyse_in_parallel(store, recording, bool(subtitles), check, task, on_words)
    inputs, detector = inputs_and_detector(store, recording, audio, request, task)
    _RECENT_RECORDINGS.put(store, recording.source, _Analysed(inputs, detector, subtitles))
    return inputs, detector


def inputs_and_detector(
    store: AnalysisStore,
    recording: Composition,
    audio: AudioAnalysis,
    request: StoriesRequest,
    task: Task,
) -> tuple[StoryInputs, "StoryDetector"]:
    """Does the rest of `analyse_recording`, once the audio is analysed."""
    from nextcut_engine.models.trunet.talk import detector_for, is_talk

    network = load_stories_model(store.allowlist.check_model_name(request.model)).network
    skims = network.talk is not None
    inputs = StoryInputs.of(store, recording, task, audio, with_markers=False, skims_talk=skims)
    if not len(inputs.recording_seconds):
        raise empty_recording_error(recording)
    if inputs.sentences and not (network.talk and is_talk(inputs.streams)):
        text = build_text_stream(store, inputs.sentences, task.new_progress())
        inputs = replace(inputs, text_stream=text)
    return inputs, detector_for(network, inputs.streams)


def _analyse_in_parallel(
    store: AnalysisStore,
    recording: Composition,
    has_subtitles: bool,
    check: TextCheck | None,
    task: Task,
    on_words: WordsCallback | None,
) -> AudioAnalysis:
    """Returns the audio analysis, and meanwhile fills the cache of frame features."""
    # A bad subtitle file or font must fail before the other threads start to load a network.
    analyse_audio = AudioAnalysis.prepare(store, recording, check, on_words)
    files = recording.video_files

    def step(index: int, subtask: Task) -> AudioAnalysis | None:
        if index == 0:
            return analyse_audio(subtask)
        media, part = files[index - 1], subtask.new_progress().part(index - 1, len(files))
        if not is_skimmable(store, media, part):
            store.frame_features(media, part)
        # Only the words tell whether a skim will do, but with subtitles it is likely to.
        elif has_subtitles:
            skim(store, media, part)
        return None

    audio = thread_map(1 + len(files), step, task)[0]
    assert audio is not None
    return audio
