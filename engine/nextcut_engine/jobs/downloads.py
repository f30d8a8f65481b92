"""Says which pretrained models are still to be downloaded, and downloads them ahead of time."""

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.encoders.hub import (
    FASTEST_WHISPER,
    FLAN_T5,
    MINILM,
    RESNET,
    SIGLIP,
    SPEECH_MODELS,
    WHISPERS,
    HubModel,
    requested_speech_model,
    whisper_size,
)
from nextcut_engine.encoders.speech import SPEECH_WHISPER_SIZE
from nextcut_engine.recording.speech_model import first_choice
from nextcut_engine.runtime.task import Task
from nextcut_proto.values import Download, DownloadsRequest, DownloadsResult, ModelRole


def models_by_role(task: Task | None, speech_model: str = "") -> dict[ModelRole, HubModel]:
    """Returns every model that a job may download. One model can have several roles.

    `first_choice` explains the task.
    """
    transcriber = first_choice(requested_speech_model(speech_model), task)
    return {
        ModelRole.PICTURES: RESNET,
        ModelRole.TEXT: MINILM,
        ModelRole.TITLES: FLAN_T5,
        ModelRole.TRANSCRIPTION: SPEECH_MODELS[transcriber],
        ModelRole.WORD_TIMES: WHISPERS[FASTEST_WHISPER],
        ModelRole.FILLERS: WHISPERS[SPEECH_WHISPER_SIZE],
        ModelRole.SEARCH: SIGLIP,
        ModelRole.OTHER_LANGUAGES: WHISPERS[whisper_size(speech_model)],
    }


def list_downloads(store: AnalysisStore, request: DownloadsRequest, task: Task) -> DownloadsResult:
    """Lists the models that are missing, after fetching them all if asked."""
    models = models_by_role(task if request.fetch else None, request.speech_model)
    for model in models.values() if request.fetch else ():
        model.fetch(task)
    return DownloadsResult(
        tuple(
            Download(role, model.repository, model.megabytes)
            for role, model in models.items()
            if not model.local_folder()
        )
    )
