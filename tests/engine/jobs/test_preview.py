"""Tests that a preview of a render shows the frames that the render has."""

import io
from fractions import Fraction as F

import numpy as np
import pysubs2
import pytest
from PIL import Image

from clips import decode_video, take, write
from nextcut_engine.jobs.preview import preview_render
from nextcut_engine.runtime.task import Task
from nextcut_proto.framing import Rect
from nextcut_proto.rendering import CaptionOptions, RenderPreviewRequest, RenderRequest
from nextcut_proto.values import StorySource
from renders import one_shot, pane, render_to, span
from talks import write_srt

KEPT, STRUCK = [(0, 1), (1.52, 3)], (span(1, 1.5),)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("preview")
    subtitles = write_srt(
        folder / "words.srt", [(0, 1, "Keep this"), (1, 1.5, "not"), (1.5, 3, "and that.")]
    )
    return StorySource(write(folder / "a.mp4", take(1, 1) * 75), transcript=subtitles)


def test_a_preview_has_the_renders_crop_and_captions(store, source, tmp_path):
    look = {"framing": one_shot(360, 640, pane(Rect(0.5, 0, 0.8, 1))), "struck": STRUCK}
    options = {"captions": CaptionOptions(), "title": "A title", "without_words": False}
    result = render_to(tmp_path / "out.mp4", store, source, KEPT, **look, **options)
    cues = pysubs2.SSAFile.from_string(result.subtitles)
    assert " ".join(cue.text for cue in cues) == "Keep this and that."

    def previewed(frame, **text):
        request = RenderRequest(source, tuple(span(*edges) for edges in KEPT), **look, **text)
        (jpeg,) = preview_render(
            store, RenderPreviewRequest(request, (F(frame, 25),), 320), Task()
        ).images
        return np.array(Image.open(io.BytesIO(jpeg)), int)

    def differing(one, other):
        return np.mean(np.abs(one - other).max(2) > 80)

    video = decode_video(tmp_path / "out.mp4")
    for frame, number in ((10, 10), (68, 55)):
        rendered = np.array(Image.fromarray(video[number]).resize((270, 480)))
        assert (
            differing(previewed(frame, **options), rendered)
            < differing(previewed(frame), rendered) / 4
        )
    assert differing(previewed(30, **options), previewed(30)) == 0
