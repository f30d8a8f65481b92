"""Says what each job will download, in words for the page."""

from collections.abc import Sequence

from nextcut.projects.recent import Job
from nextcut_proto.values import Download, ModelRole

_PURPOSES = {
    ModelRole.PICTURES: "Comparing pictures",
    ModelRole.TEXT: "Following what is said",
    ModelRole.TITLES: "Writing titles",
    ModelRole.TRANSCRIPTION: "Transcribing speech",
    ModelRole.WORD_TIMES: "Timing the words",
    ModelRole.FILLERS: "Finding fillers and retakes",
    ModelRole.SEARCH: "Searching by keywords",
    ModelRole.OTHER_LANGUAGES: "Translating, and transcribing other languages",
}
_SEEN_AND_HEARD = {ModelRole.PICTURES, ModelRole.TRANSCRIPTION, ModelRole.WORD_TIMES}
# What each job's analysis can need. Footage without speech, for one, needs less.
_ROLES: dict[Job, set[ModelRole]] = {
    "shorts": {*_SEEN_AND_HEARD, ModelRole.TEXT, ModelRole.TITLES},
    "chapters": {*_SEEN_AND_HEARD, ModelRole.TEXT, ModelRole.TITLES},
    "first-cut": _SEEN_AND_HEARD,
    "b-roll": {*_SEEN_AND_HEARD, ModelRole.TEXT, ModelRole.SEARCH},
    "next-shot": {ModelRole.PICTURES},
}


def describe_downloads(missing: Sequence[Download]) -> dict[str, object]:
    """Lists (purpose, megabytes) for all the missing models, and for each job's now and later."""
    by_job = {}
    for job, roles in _ROLES.items():
        now = [download for download in missing if download.role in roles]
        fetched = {download.repository for download in now}
        later = [download for download in missing if download.repository not in fetched]
        by_job[job] = {"now": _rows(now), "later": _rows(later)}
    return {"all": _rows(missing), "byJob": by_job}


def _rows(downloads: Sequence[Download]) -> list[tuple[str, int]]:
    """Counts a model once, under the first of its roles."""
    rows: dict[str, tuple[str, int]] = {}
    for download in downloads:
        rows.setdefault(download.repository, (_PURPOSES[download.role], download.megabytes))
    return list(rows.values())
