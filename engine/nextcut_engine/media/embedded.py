"""The text that a media file carries: its subtitle tracks and its chapters."""

from contextlib import suppress

import av
from av.stream import Disposition
from av.subtitles.subtitle import AssSubtitle

from nextcut_engine.media.container import Source, open_media, packets, seconds_of
from nextcut_engine.text.cues import Cue
from nextcut_proto.time import Span

# Forced subtitles hold only the foreign lines, and a commentary is not what is heard.
_PARTIAL = Disposition.forced | Disposition.comment


def embedded_cues(source: Source, audio_track: int | None) -> list[Cue]:
    """Of the text track in the sound's language, else of the default one."""
    with open_media(source.info.path) as container:
        spoken = None if audio_track is None else container.streams.audio[audio_track].language
        tracks = [
            stream
            for stream in container.streams.subtitles
            if stream.codec_context is not None and stream.codec_context.codec.text_sub
            if not stream.disposition & _PARTIAL
        ]
        if not tracks:
            return []
        stream = max(
            tracks, key=lambda s: (s.language == spoken, bool(s.disposition & Disposition.default))
        )
        cues = []
        for packet in packets(container, stream):
            if packet.pts is not None:
                start = seconds_of(packet.pts, stream) - source.origin
                end = start + seconds_of(packet.duration or 0, stream)
                with suppress(av.FFmpegError):
                    parts = [
                        p.dialogue for p in stream.decode(packet) if isinstance(p, AssSubtitle)
                    ]
                    text = b"\n".join(parts).decode(errors="replace")
                    cues.append(Cue(float(start), float(end), text))
        return cues


def embedded_chapters(source: Source) -> list[Span]:
    with open_media(source.info.path) as container:
        return [
            Span(chapter["start"] * base, chapter["end"] * base).shifted(-source.origin)
            for chapter in container.chapters()
            if (base := chapter["time_base"]) and chapter["end"] > chapter["start"]
        ]
