"""Sorts what the engine says about shorts into the parts that the page shows."""

from nextcut_proto.values import ShortsVerdict


def describe_verdict(verdict: ShortsVerdict) -> dict[str, object]:
    """Returns a short's two measures, what speaks for it, and what the user should check."""
    checks = [reason for reason in verdict.reasons if reason.startswith("Check")]
    return {
        "standsAlone": verdict.stands_alone,
        "interest": verdict.interest,
        "strengths": [reason for reason in verdict.reasons if reason not in checks],
        "checks": checks,
    }


def is_note_on_few(note: str) -> bool:
    """Returns whether a note is the one that says that few passages of a length stand alone."""
    return " of that length seem" in note
