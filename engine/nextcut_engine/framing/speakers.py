"""Tells who speaks in a shot, from whose lips move while there is a voice, and in time with it."""

from dataclasses import dataclass

import numpy as np

from nextcut_engine.analysis.audio_features import STEPS_PER_SECOND, AudioFeatures
from nextcut_engine.arrays import (
    Flags,
    Floats,
    Ints,
    best_path,
    fill_gaps,
    moving_average,
    true_runs,
)
from nextcut_engine.framing.people import Person
from nextcut_engine.framing.shots import Shot

NOBODY = -1
# Lips that change less than the first are still, and those that reach the second are talking. The
# score between them is logarithmic, because people differ most in how much they move.
_STILL_LIPS, _TALKING_LIPS = 0.012, 0.1
# The score of lips that were not tracked, with which a speaker who has turned away wins against a
# listener and loses against a talker.
_UNSEEN_SCORE = 0.5
# Lips move a little before they are heard.
_LIP_LEAD_SECONDS = 0.04
# Somebody is a rival while the speaker's mean score over this long leads theirs by less than this.
_RIVAL_SECONDS, _MIN_LEAD = 3, 0.32
_SYNC_SECONDS, _SYNC_WEIGHT = 2, 0.8
# A switch must gain this many seconds of clear evidence: in a pause, and in the middle of speech.
_PAUSE_SWITCH_COST, _SPEECH_SWITCH_COST = 0.15, 0.3


@dataclass(frozen=True)
class Voice:
    """The sound during each sample of a shot."""

    is_speech: Flags
    loudness_db: Floats

    @classmethod
    def during(cls, shot: Shot, audio: AudioFeatures) -> "Voice":
        """Reads a recording's audio features at a shot's samples."""
        steps = ((shot.seconds + _LIP_LEAD_SECONDS) * STEPS_PER_SECOND).astype(int)
        near = np.clip(steps[:, None] + np.arange(-2, 3), 0, len(audio.loudness_db) - 1)
        loudness = np.maximum(audio.loudness_db[near], audio.pause_threshold_db)
        is_loud = (loudness > audio.pause_threshold_db).any(axis=1)
        return cls(audio.is_speech[near[:, 2]] & is_loud, loudness.mean(axis=1, dtype=float))


@dataclass(frozen=True)
class Speakers:
    """Indexes of a shot's people, or `NOBODY`, for each of its samples."""

    # Who holds the floor. A speaker keeps it through a pause, until just before the next starts.
    main: Ints
    # Who is nearly as likely to be speaking, as when two talk or laugh at once.
    rival: Ints


def find_speakers(shot: Shot, voice: Voice) -> Speakers:
    """Returns who speaks in each sample of a shot, which must have several people."""
    evidence = [_evidence(shot, person, voice) * voice.is_speech for person in shot.people]
    scores = np.array(evidence) / shot.samples_in(1)
    is_present = np.array([person.is_present for person in shot.people])
    costs = np.where(voice.is_speech, _SPEECH_SWITCH_COST, _PAUSE_SWITCH_COST)
    costs -= 0.01 * np.roll(voice.is_speech, -shot.samples_in(0.15))
    # Being absent is far worse than any switch.
    switches = costs[:, None, None] * (1 - np.eye(len(scores)))
    path = best_path((scores - 10 * ~is_present).T, switches)
    main = np.where(is_present.any(axis=0), path, NOBODY)
    return Speakers(main, _rivals(shot, voice, np.array(evidence), path))


def _rivals(shot: Shot, voice: Voice, evidence: Floats, speakers: Ints) -> Ints:
    samples, window = np.arange(len(shot)), shot.samples_in(_RIVAL_SECONDS)
    others = np.where([person.is_present for person in shot.people], evidence, -np.inf)
    others[speakers, samples] = -np.inf
    leads = np.minimum(evidence[speakers, samples] - others.max(axis=0), 1) * voice.is_speech
    speech = moving_average(voice.is_speech * 1.0, window)
    is_close = (moving_average(leads, window) < _MIN_LEAD * speech) & (speech > 0.3)
    is_close = fill_gaps(is_close, window)
    rivals = np.full(len(shot), NOBODY)
    for start, end in true_runs(is_close):
        if end - start >= window / 2:
            order = np.argsort(evidence[:, start:end].sum(axis=1))
            rivals[start:end] = np.where(speakers[start:end] == order[-1], order[-2], order[-1])
    return rivals


def _evidence(shot: Shot, person: Person, voice: Voice) -> Floats:
    """Returns how much somebody looks like the speaker in each sample, from about 0 to 1."""
    is_seen = ~np.isnan(person.lip_change)
    change = moving_average(np.nan_to_num(person.lip_change), shot.samples_in(0.3))
    talking = np.log(np.clip(change, _STILL_LIPS, _TALKING_LIPS) / _STILL_LIPS)
    talking /= np.log(_TALKING_LIPS / _STILL_LIPS)
    # A mouth opens as its voice gets louder.
    opening = np.nan_to_num(person.lip_opening)
    rise = np.diff(voice.loudness_db, prepend=voice.loudness_db[0])
    sync = _moving_correlation(opening, rise, shot.samples_in(_SYNC_SECONDS))
    return np.where(is_seen, talking * (1 + _SYNC_WEIGHT * sync), _UNSEEN_SCORE)


def _moving_correlation(first: Floats, second: Floats, window: int) -> Floats:
    power = moving_average(first**2, window) * moving_average(second**2, window)
    return np.asarray(moving_average(first * second, window) / np.sqrt(power + 1e-12))
