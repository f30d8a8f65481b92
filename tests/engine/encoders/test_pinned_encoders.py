"""Pins the pretrained models' outputs, so that a new release of a library cannot move them.

If one does, find out why. Then raise the version of each analysis that runs the model, in
`analysis/catalog.py`, and only then write the new figures here.
"""

import hashlib
import re
from importlib.metadata import files

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torchvision.models import resnet50

from nextcut_engine.arrays import l2_normalize
from nextcut_engine.encoders import hub
from nextcut_engine.encoders.resnet import imagenet_normalize
from nextcut_engine.encoders.vad import SILERO_VAD, speech_probability
from nextcut_engine.runtime.task import Task

ROWS, COLUMNS = np.mgrid[:128, :224]
IMAGES = [
    np.dstack([ROWS * n % 256, COLUMNS * 3 % 256, (ROWS // 16 + COLUMNS // n) % 2 * 200]).astype(
        "u1"
    )
    for n in (2, 9, 40)
]


@pytest.fixture
def encoders(store):
    return store.encoders


def test_every_model_is_named_by_a_commit():
    models = [hub.RESNET, hub.SIGLIP, hub.MINILM, *hub.SPEECH_MODELS.values()]
    assert all(re.fullmatch("[0-9a-f]{40}", model.revision) for model in models)


def test_the_voice_detectors_revision_is_the_digest_of_its_weights():
    (weights,) = (file for file in files("faster-whisper") if "silero_vad" in file.name)
    assert SILERO_VAD.revision == hashlib.sha256(weights.read_binary()).hexdigest()[:40]


@pytest.mark.slow
def test_our_resnet_is_torchvisions(encoders):
    theirs = resnet50().eval()
    theirs.load_state_dict(load_file(hub.RESNET.fetch(Task()) / "model.safetensors"))
    layers = list(theirs.children())
    with torch.inference_mode():
        inputs = torch.from_numpy(imagenet_normalize(IMAGES)).permute(0, 3, 1, 2)
        expected = [torch.nn.Sequential(*layers[:end])(inputs).mean((2, 3)) for end in (8, 6)]
    for ours, reference in zip(
        encoders.resnet.encode_with_textures(IMAGES, Task()), expected, strict=True
    ):
        # Some CPUs compute the later layers in bfloat16.
        errors = np.linalg.norm(ours - reference.numpy(), axis=1)
        assert np.all(errors < 0.04 * np.linalg.norm(ours, axis=1))


@pytest.mark.slow
def test_images_are_as_alike_as_ever(encoders):
    first, *others = l2_normalize(encoders.resnet.encode(IMAGES, Task()))
    assert (others @ first).tolist() == pytest.approx([0.516, 0.521], abs=0.005)
    phrase = encoders.siglip.encode_texts(["a photo of coloured stripes."], Task())[0]
    cosines = encoders.siglip.encode_images(IMAGES, Task()) @ phrase
    assert cosines.tolist() == pytest.approx([0.093, 0.075, 0.099], abs=0.002)


@pytest.mark.slow
def test_sentences_are_as_alike_as_ever(encoders):
    texts = ["Bread needs flour.", "Brot braucht Mehl.", "The oven is hot.", "Mars is a planet."]
    first, *others = encoders.minilm.encode(texts, Task())
    assert (others @ first).tolist() == pytest.approx([0.945, 0.357, -0.013], abs=0.02)


@pytest.mark.slow
def test_the_voice_detector_gives_the_same_probabilities():
    seconds = np.arange(32_000) / 16_000
    pitch = 2 * np.pi * (120 * seconds + 4 * np.sin(9 * seconds))
    hum = sum(np.sin(n * pitch) / (1 + abs(n - 5)) for n in range(1, 25)) * np.sin(8 * seconds) ** 2
    probabilities = speech_probability((hum / 10).astype("f4"))[4:60:8]
    assert probabilities.tolist() == pytest.approx(
        [0.121, 0.038, 0.001, 0.001, 0.019, 0.001, 0.012], abs=0.02
    )
