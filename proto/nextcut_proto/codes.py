"""The codes that say what went wrong, so that no program has to read a message."""

from enum import StrEnum


class Code(StrEnum):
    """The cause of an error, of a skipped file or of a note."""

    # The default code of each class of error.
    FAILED = "failed"
    BAD_REQUEST = "bad_request"
    MISSING_FILE = "missing_file"
    UNREADABLE_FILE = "unreadable_file"
    NOTHING_FOUND = "nothing_found"
    MODEL_UNAVAILABLE = "model_unavailable"
    CANNOT_WRITE = "cannot_write"
    CANCELLED = "cancelled"
    ENGINE_UNAVAILABLE = "engine_unavailable"

    # Causes whose remedy involves an option. Each front end words that remedy in its own way.
    MEDIA_OFFLINE = "media_offline"
    MEDIA_NOT_RELINKED = "media_not_relinked"
    MEDIA_AMBIGUOUS = "media_ambiguous"
    UNTRUSTED_HOST = "untrusted_host"
    UNKNOWN_FRAME_RATE = "unknown_frame_rate"
    TIMELINE_CHANGED = "timeline_changed"
    CANNOT_INSERT = "cannot_insert"
    INSERT_NOT_AT_CUT = "insert_not_at_cut"

    LENGTH_TOO_LONG = "length_too_long"
    LENGTH_TOO_NARROW = "length_too_narrow"
    COUNT_TOO_LOW = "count_too_low"
    COUNT_WITH_LENGTH = "count_with_length"
    ALL_BACKGROUND = "all_background"
    NO_VIDEO = "no_video"
    ASPECT_MISSING = "aspect_missing"
    NOTHING_TO_MATCH = "nothing_to_match"
    AUDIO_TRACK_CHOSEN = "audio_track_chosen"
    FONT_MISSING = "font_missing"

    UNUSABLE_MODEL = "unusable_model"
    DEFAULT_MODEL_LOST = "default_model_lost"
    SETTINGS_DAMAGED = "settings_damaged"
    DOWNLOAD_FAILED = "download_failed"
    LARGE_SPEECH_DOWNLOAD_FAILED = "large_speech_download_failed"
    TOO_FEW_SHOTS = "too_few_shots"

    TOKEN_MISSING = "token_missing"
    TOKEN_REFUSED = "token_refused"
    REMOTE_UNREACHABLE = "remote_unreachable"
    OUTSIDE_MEDIA_FOLDERS = "outside_media_folders"
    RAY_ON_REMOTE_ENGINE = "ray_on_remote_engine"
