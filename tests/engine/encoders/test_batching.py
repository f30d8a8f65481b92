"""Tests how batches recover from a GPU's errors, without needing a GPU."""

import pytest
import torch

from nextcut_engine.encoders import batching


@pytest.mark.parametrize(
    "error",
    [torch.OutOfMemoryError("CUDA out of memory."), RuntimeError("MPS backend out of memory")],
)
def test_batches_shrink_until_they_fit_and_lose_nothing(error):
    sizes = []

    def run(batch):
        sizes.append(len(batch))
        if len(batch) > 20:
            raise error
        return [2 * number for number in batch]

    batcher = batching.Batcher(cpu_batch_size=8)
    for _ in range(2):
        assert batcher.map(run, range(70), "cuda") == list(range(0, 140, 2))
    assert sizes == [64, 32, 16, 16, 16, 16, 6] * 2


@pytest.mark.parametrize("message", ["out of memory", "bad shape"])
def test_an_error_that_no_smaller_batch_mends_is_raised(message):
    def run(batch):
        raise RuntimeError(message)

    with pytest.raises(RuntimeError, match=message):
        batching.Batcher(cpu_batch_size=8).map(run, range(100), "cuda")


@pytest.mark.filterwarnings("ignore:.*CUDA")
def test_an_overflow_in_half_precision_is_worked_out_again():
    answers = iter([torch.tensor([1e5]).half(), torch.tensor([1e5])])
    assert batching.run_inference(lambda: next(answers), "cuda").tolist() == [1e5]


@pytest.mark.filterwarnings("ignore:.*CUDA")
def test_a_gpu_that_gives_no_numbers_has_failed():
    with pytest.raises(FloatingPointError):
        batching.run_inference(lambda: torch.tensor([torch.nan]), "cuda")
