"""Tests that a new version of an analysis or a model discards only the entries that it affects."""

import shutil

import pytest

from clips import take, tone, write
from nextcut_engine.analysis import catalog
from nextcut_engine.analysis.catalog import Analysis
from nextcut_engine.analysis.image_embeddings import image_embeddings
from nextcut_engine.analysis.prompt_embeddings import embed_prompts
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.analysis.text_embeddings import (
    embed_in_context,
    embed_texts,
    judge_openings,
    word_surprisals,
)
from nextcut_engine.analysis.voice_activity import detect_voice_activity, transcribe_to_english
from nextcut_engine.encoders import hub
from nextcut_engine.encoders.adapters import CONTEXT_ADAPTER, OPENINGS_ADAPTER, TITLE_ADAPTER
from nextcut_engine.encoders.haar import HAAR_CASCADES
from nextcut_engine.encoders.vad import SILERO_VAD
from nextcut_engine.framing.pipeline import find_framing
from nextcut_engine.jobs.index import index_file
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.composition import open_composition
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.titles.candidates import candidates_for
from nextcut_proto.framing import FramingRequest
from nextcut_proto.values import StorySource
from nextcut_training.scale.examples import VIEW_EMBEDDINGS
from stub_encoders import StubEncoders, stub_voice_detector

RESNET_USERS = {"coarse tier", "exact tier with features", "image embeddings"}
VIDEO = {*RESNET_USERS, "exact tier", "subjects"}
AUDIO = {"audio features", "voice activity", "transcript", "translation"}
TEXT = {"text embeddings", "word surprisals", "title candidates"}
READ_FROM_THE_FILE = {"probe", "embedded subtitles", *VIDEO, *AUDIO}


def run_every_analysis(path, folder, decodes_all=False):
    """Runs them in a new store, and returns the names of those that were not in the cache."""
    computed = set()

    class RecordingCache(Cache):
        def get(self, key, compute, task):
            return super().get(key, lambda: computed.add(key.split("(")[0]) or compute(), task)

    cache, task = RecordingCache(folder, 10**9), Task()
    store = AnalysisStore(cache, encoders=StubEncoders(), decodes_all=decodes_all)
    index_file(store, path, task)
    media = store.open(path, task)
    for with_features in (False, True):
        store.exact_analysis(media, media.info.span, task, with_features)
    image_embeddings(store, media, task)
    embed_prompts(store, ["a photo of bread."], task)
    find_framing(store, FramingRequest(StorySource(path), (media.info.span,)), task)
    detect_voice_activity(store, media, media.info.span, task)
    transcribe_to_english(store, media, media.info.span, task)
    AudioAnalysis.of(store, open_composition(store, StorySource(path), task), task)
    embed_texts(store, ["Bread needs flour."], task)
    embed_in_context(store, ["Bread needs flour."], task)
    judge_openings(store, ["Bread needs flour."], [0], task)
    word_surprisals(store, [" flour"], task)
    candidates_for(store, ["Write a title."], task)
    return computed


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    """A video, and a cache folder with every analysis of it."""
    folder = tmp_path_factory.mktemp("analysed")
    path = write(folder / "a.mp4", take(1, 10), 5, sounds=[tone(2)])
    with stub_voice_detector():
        computed = run_every_analysis(path, folder / "cache")
    others = {"file hash", "transcript batch", "context embeddings", "opening scores"}
    assert computed == {*others, "prompt embedding", *TEXT, *READ_FROM_THE_FILE}
    return path, folder / "cache"


@pytest.fixture
def recomputed(analysed, tmp_path):
    path, folder = analysed[0], shutil.copytree(analysed[1], tmp_path / "cache")
    with stub_voice_detector():
        yield lambda **options: run_every_analysis(path, folder, **options)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (hub.MINILM, TEXT),
        (TITLE_ADAPTER, {"title candidates"}),
        (CONTEXT_ADAPTER, {"context embeddings"}),
        (OPENINGS_ADAPTER, {"opening scores"}),
        (hub.SIGLIP, {"image embeddings", "prompt embedding"}),
        (hub.RESNET, RESNET_USERS),
        (hub.WHISPERS["tiny"], {"transcript batch", "transcript", "translation"}),
        (hub.WHISPERS["small"], set()),
        (HAAR_CASCADES, {"subjects"}),
        (SILERO_VAD, AUDIO),
    ],
)
def test_a_new_revision_discards_only_what_the_model_made(recomputed, monkeypatch, model, expected):
    monkeypatch.setitem(vars(model), "revision", "new")
    assert recomputed() == expected


@pytest.mark.parametrize(
    ("analysis", "expected"),
    [
        (catalog.FILE_HASH, {"file hash"}),
        (catalog.PROBE, READ_FROM_THE_FILE),
        (catalog.FRAME_FEATURES, RESNET_USERS),
        (catalog.COARSE_TIER, {"coarse tier", "image embeddings"}),
        (catalog.EXACT_TIER, {"exact tier", "exact tier with features", "subjects"}),
        (catalog.IMAGE_EMBEDDINGS, {"image embeddings"}),
        (catalog.AUDIO_DECODING, AUDIO),
        (catalog.AUDIO_FEATURES, {"audio features", "transcript"}),
        (catalog.TRANSCRIPT_BATCH, {"transcript batch", "transcript"}),
        (catalog.TEXT_EMBEDDINGS, {"text embeddings"}),
        (catalog.CONTEXT_EMBEDDINGS, {"context embeddings"}),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_new_version_discards_only_what_derives_from_it(
    recomputed, monkeypatch, analysis, expected
):
    monkeypatch.setitem(vars(analysis), "version", analysis.version + 1)
    assert recomputed() == expected


def test_decoding_without_shortcuts_has_its_own_entries_for_video_only(recomputed):
    assert recomputed(decodes_all=True) == VIDEO
    assert recomputed() == set()


def test_no_two_analyses_share_a_name():
    declared = [*vars(catalog).values(), VIEW_EMBEDDINGS]
    names = [value.name for value in declared if isinstance(value, Analysis)]
    assert len(names) == len(set(names))
