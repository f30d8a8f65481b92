"""Builds the FF-LSTM's input for each proposal."""

import numpy as np
import torch

from nextcut_engine.arrays import Floats, Ints, l2_normalize, prefix_sums
from nextcut_engine.models.trunet.boundary_scores import BoundaryScores
from nextcut_engine.models.trunet.ff_lstm import FFLSTM, ProposalOutputs
from nextcut_engine.models.trunet.inputs import STREAMS, Streams

_STEPS_INSIDE, _STEPS_AROUND = 8, 3
# The stream that each kind of content comes from.
_CONTENT_STREAMS = {
    "video_embeddings": "picture",
    "bands": "sound",
    "text_embeddings": "words",
    "keywords": "words",
}
_CHUNK_SIZE = 256
_MIN_STRENGTH, _MAX_STRENGTH = -4.0, 3.0


class ProposalFeatures:
    """Describes the proposals of one recording as sequences of 14 steps, whatever their length.

    Eight equal steps divide a proposal, and three more lie on each side of it. A step has 19
    features. They say where it lies, summarise the BAN's scores in it, and compare its content with
    the rest of the proposal. They also give the proposal's length and the scores at its two ends.
    With "raw" inputs the comparisons are zero, and the mean of the BAN's encodings is appended.
    """

    def __init__(self, streams: Streams, scores: BoundaryScores, inputs: str) -> None:
        self._scores = scores
        self._is_raw = inputs == "raw"
        content = {} if self._is_raw else streams.content_by_second()
        self._sums = {name: prefix_sums(rows) for name, rows in content.items()}
        peaks = scores.find_peaks(scores.tolerance_seconds)
        self._peak_strength = np.full(scores.seconds + 1, _MIN_STRENGTH)
        self._peak_strength[peaks] = scores.strength[peaks].clip(_MIN_STRENGTH, _MAX_STRENGTH)

    def __call__(self, proposals: Ints) -> Floats:
        """Maps spans with shape (proposals, 2) to features with shape (proposals, 14, features)."""
        chunks = np.array_split(proposals, len(proposals) // _CHUNK_SIZE + 1)
        return np.concatenate([self._compute(chunk) for chunk in chunks]).astype(np.float32)

    def judged_by(self, judge: FFLSTM, proposals: Ints) -> ProposalOutputs:
        """Runs an FF-LSTM on the features of the proposals."""
        with torch.inference_mode():
            outputs: ProposalOutputs = judge.eval()(torch.from_numpy(self(proposals)))
        return outputs

    def _compute(self, proposals: Ints) -> Floats:
        scores = self._scores
        starts, ends = proposals[:, :1], proposals[:, 1:]
        fractions = np.arange(-_STEPS_AROUND, _STEPS_INSIDE + _STEPS_AROUND + 1) / _STEPS_INSIDE
        edges = np.rint(starts + fractions * (ends - starts)).astype(int).clip(0, scores.seconds)
        sizes = np.diff(edges)
        is_inside = np.broadcast_to((fractions[:-1] >= 0) & (fractions[:-1] < 1), sizes.shape)
        length = np.log((ends - starts) / scores.typical_seconds)
        inner = self._inner_boundaries(edges)
        columns = [
            is_inside,
            sizes == 0,
            np.diff(prefix_sums(scores.background)[edges]) / np.maximum(sizes, 1),
            inner / 2,
            inner * is_inside / 2,
            *self._similarities(edges),
            length,
            length**2 / 2,
            (ends - starts) / scores.seconds,
            np.log1p(np.sum(np.exp(inner) * is_inside, axis=1, keepdims=True)),
        ]
        for edge, end in ((starts, 0), (ends, scores.seconds)):
            strength = scores.strength[edge].clip(_MIN_STRENGTH, _MAX_STRENGTH)
            is_inner = edge != end
            columns += [
                is_inner * strength / 2,
                is_inner * scores.boundary[edge].clip(-3, 5) / 3,
                ~is_inner,
            ]
        steps = np.stack(np.broadcast_arrays(*columns), -1)
        if not self._is_raw:
            return steps
        encoded = np.diff(prefix_sums(scores.encodings)[edges], axis=1)
        return np.concatenate([steps, encoded / np.maximum(sizes, 1)[..., None]], -1)

    def _inner_boundaries(self, edges: Ints) -> Floats:
        """Returns the strength of the strongest peak in each step, except at the proposal's
        ends.
        """
        firsts, ends = edges[:, :-1].copy(), edges[:, 1:]
        firsts[:, [_STEPS_AROUND, _STEPS_AROUND + _STEPS_INSIDE]] += 1
        bounds = np.stack([firsts, ends], -1).clip(0, self._scores.seconds)
        highest = np.maximum.reduceat(self._peak_strength, bounds.ravel())[::2]
        return np.where(firsts < ends, highest.reshape(firsts.shape), _MIN_STRENGTH)

    def _similarities(self, edges: Ints) -> list[Floats]:
        """Returns each step's cosine to the rest of the proposal, for each kind of content.

        Each cosine is scaled by the weight of its stream.
        """
        columns = []
        for name, stream in _CONTENT_STREAMS.items():
            similarity = np.zeros((len(edges), edges.shape[1] - 1))
            if name in self._sums:
                steps = np.diff(self._sums[name][edges], axis=1)
                inside = slice(_STEPS_AROUND, _STEPS_AROUND + _STEPS_INSIDE)
                rest = np.repeat(steps[:, inside].sum(1, keepdims=True), steps.shape[1], axis=1)
                rest[:, inside] -= steps[:, inside]
                similarity = np.einsum("psd,psd->ps", l2_normalize(steps), l2_normalize(rest))
            columns.append(2 * similarity * self._scores.stream_weights[STREAMS.index(stream)])
        return columns
