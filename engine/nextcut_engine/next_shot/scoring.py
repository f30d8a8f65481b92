"""Scores the candidates.

A score is a sum of named terms. Each is the log of how much one cue favours the candidate.
"""

import math
from collections import defaultdict
from collections.abc import Container, Sequence
from pathlib import Path

import numpy as np

from nextcut_engine.arrays import Floats, Ints
from nextcut_engine.checkpoints import load_next_shot_model
from nextcut_engine.models.tcc.baselines import nearest_to_any
from nextcut_engine.models.tcc.inputs import CONTEXT_SHOTS
from nextcut_engine.next_shot.capture_order import CaptureOrder, CaptureTimes
from nextcut_engine.next_shot.inputs import RankingInputs
from nextcut_engine.next_shot.query import QueryScores
from nextcut_engine.next_shot.shot_features import QueryMatch, ShotFeatures, stack_shots
from nextcut_proto.codes import Code
from nextcut_proto.errors import BadRequestError
from nextcut_proto.values import NEAREST_MODEL

# Each term's name, and its value for every candidate. The names appear in the JSON output.
Terms = dict[str, Floats]

# TCC compares every candidate with every other, so it sees only the most promising.
_SHORTLIST = 200
_MAX_JUMP_CUTS = 8
_FOLLOWING_WEIGHT = 0.5
# Puts cosines on about the scale of the other terms.
_NEAREST_WEIGHT = 6
# More than all of the penalties in `selection` and the other terms together.
_MATCH_BONUS = 200.0


class CandidateScorer:
    """Shortlists the candidates, and computes the terms of their scores.

    A candidate is identified by its index in `self.candidates`, which is the shortlist.
    """

    def __init__(
        self,
        inputs: RankingInputs,
        eligible: Ints,
        query_scores: QueryScores,
        model: str,
        jump_cuts: Sequence[int] = (),
    ) -> None:
        """`eligible` holds rows of the candidate index, and `query_scores` has an entry for each.

        `model` is "shipped", "nearest" or the path of a checkpoint. `jump_cuts` holds rows that
        cannot be next. The model still sees them, because the next shot may lead back to one.
        """
        self._history = list(range(len(inputs.history)))
        capture_times = inputs.index.capture_times.take(eligible)
        self._order = CaptureOrder(CaptureTimes.concatenate([inputs.history, capture_times]))
        self._order_confidence = self._order.confidence(self._history)
        # The positions of the shortlisted candidates in `eligible`.
        self.shortlist = self._make_shortlist(inputs, eligible, query_scores)
        self.query_scores = query_scores.take(self.shortlist)
        self.candidates = [
            inputs.index.candidates[row].with_match(match)
            for row, match in zip(eligible[self.shortlist], self.query_scores.matches, strict=True)
        ]
        # Kept apart from `terms`: it sets the order of whole groups, and is no probability.
        self.match_term = _match_term(self.query_scores.matches)
        parents = [candidate.parent_shot or candidate for candidate in self.candidates]
        parent_rows = {parent: row for row, parent in enumerate(dict.fromkeys(parents))}
        # The row of each candidate's parent shot in `_shots`, and how unlike that shot it is.
        self._parent_rows = np.array([parent_rows[parent] for parent in parents])
        self._distance_to_parent = np.array(
            [1 - c.similarity(c.parent_shot or c) for c in self.candidates]
        )
        network = None if model == NEAREST_MODEL else load_next_shot_model(model).network
        self._is_graph = network is not None and network.config.inputs == "affinity"
        rivals = _sample_shots(inputs, jump_cuts, parent_rows) if self._is_graph else []
        in_bin, after = [*parent_rows, *rivals], [inputs.following] if inputs.following else []
        self._shots = stack_shots([*in_bin, *inputs.context, *after])
        self._jump_cut_rows = np.arange(len(parent_rows), len(in_bin))
        self._context = [len(in_bin) + index for index in range(len(inputs.context))]
        self._following = len(self._shots) - 1 if after else None
        # The model's terms after each path. Planning a sequence again meets many paths again.
        self._model_terms: dict[tuple[int, ...], Terms] = {}
        self._network = None
        if network is not None:
            from nextcut_engine.models.tcc.batches import BatchBuilder

            design = network.config
            if design.picture_features not in (0, self._shots.embeddings.shape[1]):
                raise BadRequestError(
                    "learnt from another backbone's raw features, so it cannot rank footage.",
                    path=Path(model),
                    code=Code.UNUSABLE_MODEL,
                )
            if len(self._shots) > 1:
                self._network = network
                self._batch_builder = BatchBuilder(self._shots, design.inputs)

    def prepare(self, paths: Sequence[Sequence[int]]) -> None:
        """Runs the model for several values of `drafted` at once, which is quicker."""
        by_shape = defaultdict(list)
        for path in dict.fromkeys(map(tuple, paths)):
            if path not in self._model_terms and len(path) < len(self.candidates):
                context, remaining, column = self._window(path)
                by_shape[len(context), len(remaining)].append((path, context, remaining, column))
        for (_, count), windows in by_shape.items():
            new_paths, contexts, remainings, columns = zip(*windows, strict=True)
            rivals = np.array([np.append(rows, self._jump_cut_rows) for rows in remainings])
            if not contexts[0]:
                embeddings = stack_shots(self.candidates).embeddings
                typicality = embeddings @ embeddings.mean(axis=0)
                self._model_terms[()] = _opening_terms(self.candidates, typicality)
                continue
            terms = (term[:, :count] for term in self._run_model(np.array(contexts), rivals))
            for path, column, semantic, scale in zip(new_paths, columns, *terms, strict=True):
                self._model_terms[path] = {
                    "scene": (semantic - semantic.mean())[column] - self._distance_to_parent,
                    "scale": scale[column],
                }

    def _window(self, drafted: Sequence[int]) -> tuple[list[int], Ints, Ints]:
        """Returns the rows of the context and of the other shots, and each candidate's column."""
        context = [*self._context, *self._parent_rows[list(drafted)].tolist()][-CONTEXT_SHOTS:]
        # A shot whose segments are all drafted is left out, so their scores here mean nothing.
        remaining = np.unique(np.delete(self._parent_rows, list(drafted)))
        column = np.minimum(np.searchsorted(remaining, self._parent_rows), len(remaining) - 1)
        return context, remaining, column

    def terms(self, drafted: Sequence[int] = (), is_last: bool = True) -> Terms:
        """Returns every candidate's terms as the shot after the edit and the `drafted` candidates.

        `is_last` says that the edit's following shot, if it has one, comes directly after it.
        """
        self.prepare([drafted])
        terms = dict(self._model_terms[tuple(drafted)])
        if is_last and self._following is not None:
            context, remaining, column = self._window(drafted)
            to_following = self._lead_into(self._following, context, remaining)
            terms["following"] = _FOLLOWING_WEIGHT * (to_following - to_following.mean())[column]
        time_rows = len(self._history) + self.shortlist
        edit = [*self._history, *time_rows[list(drafted)].tolist()]
        return terms | {
            "order": self._order.term(edit, time_rows, self._order_confidence),
            "subject": self.query_scores.term_at(len(drafted)),
        }

    def _lead_into(self, following: int, context: Sequence[int], candidates: Ints) -> Floats:
        """Returns how well each candidate, played after the context, leads into a shot."""
        if self._is_graph:
            # It scores a candidate against its rivals, and has also learnt edits played backwards.
            semantic, _ = self._run_model(np.array([[following]]), candidates[None])
            return np.asarray(semantic[0])
        contexts = np.array([[*context, row][-CONTEXT_SHOTS:] for row in candidates])
        terms = self._run_model(contexts, np.full((len(candidates), 1), following))
        return np.asarray(np.add(*terms)[:, 0])

    def _run_model(self, context: Ints, candidates: Ints) -> tuple[Floats, Floats]:
        """Returns the semantic term and the scale term, each with shape (windows, candidates)."""
        if self._network is None:
            similarity = _NEAREST_WEIGHT * nearest_to_any(self._shots, context, candidates)
            return similarity, np.zeros_like(similarity)
        return self._network.score_terms(self._batch_builder.build(context, candidates))

    def _make_shortlist(
        self, inputs: RankingInputs, eligible: Ints, query_scores: QueryScores
    ) -> Ints:
        """Returns the positions in `eligible` of the best candidates, by a score without TCC."""
        positions, index = np.arange(len(eligible)), inputs.index
        if len(positions) <= _SHORTLIST:
            return positions
        estimate = query_scores.term + _match_term(query_scores.matches)
        estimate += self._order.term(
            self._history, len(self._history) + positions, self._order_confidence
        )
        if inputs.context:
            estimate += _NEAREST_WEIGHT * inputs.context_similarity()[eligible]
        else:
            candidates = [index.candidates[row] for row in eligible]
            estimate += sum(_opening_terms(candidates, inputs.typicality[eligible]).values())
        # One long take must not crowd out the rest of the bin.
        order = np.lexsort((-estimate, index.file_indices[eligible]))
        files = index.file_indices[eligible][order]
        estimate[order] -= 0.5 * np.log1p(positions - np.searchsorted(files, files))
        return np.sort(np.argsort(-estimate)[:_SHORTLIST])


def _sample_shots(
    inputs: RankingInputs, rows: Sequence[int], known: Container[ShotFeatures]
) -> list[ShotFeatures]:
    """Returns a few of the shots that these candidates are parts of, other than the known ones."""
    candidates = (inputs.index.candidates[row] for row in rows)
    parents = dict.fromkeys(candidate.parent_shot or candidate for candidate in candidates)
    shots = [shot for shot in parents if shot not in known]
    return shots[:: max(1, math.ceil(len(shots) / _MAX_JUMP_CUTS))]


def _match_term(matches: Sequence[QueryMatch | None]) -> Floats:
    """Returns a bonus for each match of the text query, which is doubled for the clearest ones."""
    return np.array([_MATCH_BONUS * (1 + m.is_among_best) if m else 0 for m in matches], float)


def _opening_terms(candidates: Sequence[ShotFeatures], typicality: Floats) -> Terms:
    """Returns the terms for an edit's first shot, which has no context.

    An edit usually opens wide, on something typical of the shoot, from early in it.
    """
    scales = np.array([candidate.scale_probabilities for candidate in candidates])
    dates = np.array([c.media.info.captured_unix_seconds or np.nan for c in candidates])
    dated = np.sort(dates[~np.isnan(dates)])
    earlier = np.searchsorted(dated, dates) + np.searchsorted(dated, dates, side="right")
    return {
        "wide": scales @ np.linspace(-1.5, 1.5, scales.shape[1]),
        "typical": 4 * (typicality - typicality.mean()),
        "early": np.where(np.isnan(dates), 0, 0.5 - earlier / max(1, 2 * len(dated))),
    }
