"""The TCC network.

A semantic stream compares each candidate with the context. A scale stream scores the change of shot
scale from the last shot to the candidate.

Checkpoints store the names of the submodules, parameters and buffers, and of the config's fields,
so those cannot change without a new format version.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, normalize, pad

from nextcut_engine.arrays import Floats
from nextcut_engine.models.tcc.affinity import NUM_MEASURES, NUM_RIVALS, NUM_STEP_FEATURES
from nextcut_engine.models.tcc.batches import Batch, InputKind
from nextcut_engine.models.tcc.similarity import (
    NUM_BASE_FEATURES,
    NUM_COMPARISON_FEATURES,
    NUM_SIMILARITIES,
)
from nextcut_proto.values import Scale

NUM_SCALES = len(Scale)
_TEMPERATURE = 0.1
_MESSAGE_ROUNDS = 3


@dataclass(frozen=True)
class TCCConfig:
    """The architecture of a TCC network."""

    inputs: InputKind = "affinity"
    # Whether a candidate is also compared with the other candidates.
    rivals: bool = True
    # The size of the ensemble. The members' scores are averaged.
    members: int = 3
    width: int = 32
    # The size of an image embedding. Only "raw" uses it, which ties that form to one backbone.
    picture_features: int = 0


class Scores(NamedTuple):
    """The candidates' scores, where higher is better.

    Each has shape (windows, candidates) from one member, and (members, windows, candidates) from
    the ensemble.
    """

    total: Tensor
    # The part of the total that comes from the scale stream.
    scale: Tensor


class Gate(nn.Module):
    """Computes the weights of the semantic stream and the scale stream from the context.

    They add up to 2. Both are 1 before training, and whenever the last shot's scale is unknown.
    """

    def __init__(self, context_features: int) -> None:
        super().__init__()
        self.layer = nn.Linear(context_features + NUM_SCALES, 1)
        nn.init.zeros_(self.layer.weight)
        nn.init.zeros_(self.layer.bias)

    def forward(self, context: Tensor, last_scale: Tensor) -> tuple[Tensor, Tensor]:
        """Maps (windows, features) and (windows, 5) to the two weights, each (windows, 1)."""
        is_known = last_scale.sum(-1, keepdim=True)
        shift = torch.tanh(self.layer(torch.cat([context, last_scale], -1))) * is_known
        return 1 - shift, 1 + shift


class SemanticStream(nn.Module):
    """Reads each candidate with an LSTM over its similarities to the context shots.

    `centre` and `spread` are the mean and the standard deviation of the input features, and `judge`
    is the output MLP.
    """

    def __init__(self, features: int, width: int, outputs: int) -> None:
        super().__init__()
        self.features = features
        self.centre = nn.Buffer(torch.zeros(features))
        self.spread = nn.Buffer(torch.ones(features))
        self.embed = nn.Sequential(nn.Linear(features, width), nn.GELU(), nn.Dropout(0.1))
        self.lstm = nn.LSTM(width, width, batch_first=True)
        self.judge = _mlp(2 * width, width, outputs)

    def forward(self, features: Tensor) -> Tensor:
        """Maps (windows, candidates, context shots, features) to (windows, candidates, outputs)."""
        steps = self.embed(
            (features.flatten(0, 1)[..., : self.features] - self.centre) / self.spread
        )
        summary = torch.cat([self.lstm(steps)[0][:, -1], steps.amax(1)], -1)
        outputs: Tensor = self.judge(summary).unflatten(0, features.shape[:2])
        return outputs


class AffinityMember(nn.Module):
    """One member of the default ensemble: a graph network over the candidates.

    The next shot has to lead on to the others. So each candidate's state, which starts from the
    semantic stream, is updated from its rivals' states and from how like them it is.
    """

    def __init__(self, config: TCCConfig) -> None:
        super().__init__()
        width = config.width
        self.semantic = SemanticStream(NUM_STEP_FEATURES, width, width)
        self.edges = nn.Linear(NUM_MEASURES, width)
        self.precedence = nn.Linear(width, width, bias=False)
        self.updates = nn.ModuleList(
            nn.Linear(3 * width, width) for _ in range(_MESSAGE_ROUNDS * config.rivals)
        )
        self.score = nn.Linear(width, 1)
        # It stays zero until the network is trained on edits whose scales are known.
        self.transitions = nn.Parameter(torch.zeros(NUM_SCALES, NUM_SCALES))

    def forward(self, batch: Batch) -> Scores:
        """Returns the sum of the two streams' scores."""
        states = self.semantic(batch.candidates)
        # The step features begin with the same measures, so they have the same statistics.
        centre, spread = self.semantic.centre[:NUM_MEASURES], self.semantic.spread[:NUM_MEASURES]
        edges = gelu(self.edges((batch.to_rivals - centre) / spread))
        for update in self.updates:
            states = states + update(self._messages(gelu(states), edges, batch.rivals))
        scale = _scale_scores(batch, self.transitions)
        return Scores(self.score(gelu(states))[..., 0] + scale, scale)

    def _messages(self, states: Tensor, edges: Tensor, rivals: Tensor) -> Tensor:
        """Returns how each candidate's state stands out from its rivals', and two sums of edges.

        One is of the edges to rivals that would come before it, and the other of those to rivals
        that are likely to be next.
        """
        width = states.shape[-1]
        own = torch.cat([states, self.precedence(states), self.score(states)], -1)
        first_rows = torch.arange(len(own), device=own.device)[:, None, None] * own.shape[1]
        theirs = own.flatten(0, 1).index_select(0, (rivals + first_rows).flatten())
        lead = theirs.view(*rivals.shape, own.shape[-1]) - own[:, :, None]
        state_lead, precedence_lead, score_lead = lead.split(width, -1)
        is_next = pad(score_lead, (0, 0, 1, 0)).softmax(2)[:, :, 1:]
        messages = state_lead / NUM_RIVALS, edges * precedence_lead.sigmoid() / 2, edges * is_next
        return torch.cat([message.sum(2) for message in messages], -1)


class RelationsMember(nn.Module):
    """One member of a model stored in format 1: a cross-encoder over similarity features."""

    def __init__(self, config: TCCConfig) -> None:
        super().__init__()
        features = NUM_BASE_FEATURES + NUM_COMPARISON_FEATURES * config.rivals
        self.semantic = SemanticStream(features, config.width, 1)
        self.transitions = nn.Parameter(torch.zeros(NUM_SCALES, NUM_SCALES))
        self.gate = Gate(NUM_SIMILARITIES)

    def forward(self, batch: Batch) -> Scores:
        """Returns the gated sum of the two streams' scores."""
        semantic = self.semantic(batch.candidates)[..., 0]
        scale = _scale_scores(batch, self.transitions)
        semantic_weight, scale_weight = self.gate(batch.context.mean(1), batch.last_scale)
        return Scores(semantic_weight * semantic + scale_weight * scale, scale_weight * scale)


class RawMember(nn.Module):
    """One member in the paper's own form.

    It embeds the context and the candidates in a joint space, and scores by their cosine.
    """

    def __init__(self, config: TCCConfig) -> None:
        super().__init__()
        width = 4 * config.width
        self.lstm = nn.LSTM(config.picture_features, width, batch_first=True)
        self.scale = nn.Linear(NUM_SCALES, width, bias=False)
        self.gate = Gate(width)
        self.project_context = _mlp(2 * width, width, width)
        self.project_candidate = _mlp(config.picture_features + width, width, width)

    def embed(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Returns unit embeddings of the contexts and of the candidates.

        Their shapes are (windows, width) and (windows, candidates, width).
        """
        # The entries of a unit vector are too small for PyTorch's default initialisation.
        gain = batch.context.shape[-1] ** 0.5
        summary = self.lstm(gain * batch.context)[0][:, -1]
        semantic_weight, scale_weight = self.gate(summary, batch.last_scale)
        context = [semantic_weight * summary, scale_weight * self.scale(batch.last_scale)]
        candidates = [gain * batch.candidates, self.scale(batch.candidate_scale)]
        return (
            normalize(self.project_context(torch.cat(context, -1)), dim=-1),
            normalize(self.project_candidate(torch.cat(candidates, -1)), dim=-1),
        )

    def forward(self, batch: Batch) -> Scores:
        """Returns the cosines, divided by the temperature.

        The scale part is how much the candidate's scale changes its score. It takes a second pass,
        so it is zero during training.
        """
        total = self._score(batch)
        if self.training:
            return Scores(total, torch.zeros_like(total))
        without_scale = batch._replace(candidate_scale=torch.zeros_like(batch.candidate_scale))
        return Scores(total, total - self._score(without_scale))

    def _score(self, batch: Batch) -> Tensor:
        context, candidates = self.embed(batch)
        return torch.einsum("wd,wcd->wc", context, candidates) / _TEMPERATURE


class TCC(nn.Module):
    """An ensemble of small networks that score candidates for the next shot."""

    def __init__(self, config: TCCConfig) -> None:
        super().__init__()
        self.config = config
        classes = {"affinity": AffinityMember, "relations": RelationsMember, "raw": RawMember}
        member_class = classes[config.inputs]
        self.members = nn.ModuleList(member_class(config) for _ in range(config.members))

    def forward(self, batch: Batch) -> Scores:
        """Returns every member's scores, with shape (members, windows, candidates)."""
        batch = batch.to(next(self.parameters()).device)
        return Scores(*map(torch.stack, zip(*(m(batch) for m in self.members), strict=True)))

    def score_terms(self, batch: Batch) -> tuple[Floats, Floats]:
        """Runs inference, and returns the semantic term and the scale term of the score.

        Each is the mean over the members, with shape (windows, candidates). Their sum is the score.
        """
        if self.training:
            self.eval()
        with torch.inference_mode():
            total, scale = (tensor.mean(0).cpu().numpy() for tensor in self(batch))
        return total - scale, scale


def _scale_scores(batch: Batch, transitions: Tensor) -> Tensor:
    """`transitions` is the log of how much likelier each scale (column) is after each (row)."""
    return ((batch.last_scale @ transitions)[:, None] * batch.candidate_scale).sum(-1)


def _mlp(inputs: int, width: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), nn.GELU(), nn.Linear(width, outputs))
