"""Splits a video's packets into groups of pictures (GOPs), and tells what their sizes reveal."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain

from nextcut_engine.media.video_reader import Packet, VideoReader

# Only this much of a GOP is held in memory.
_MAX_BYTES, _MAX_PACKETS = 64 << 20, 5000
# After a cut, the whole picture must be coded anew. That takes more than this share of a keyframe's
# size at nine cuts in ten, and about half or more on a return to the keyframe's own view.
_CUT_SHARE = 0.4


@dataclass(frozen=True)
class Gop:
    """A keyframe and the packets that follow it, in decoding order."""

    # All of its packets, unless it is too long to hold. The others then follow in `rest`.
    packets: list[Packet]
    rest: Iterator[Packet] | None = None
    # None if the GOP is the file's last, or too long.
    next_keyframe: "Packet | None" = None

    def __iter__(self) -> Iterator[Packet]:
        return chain(self.packets, self.rest or ())

    def possible_cuts(self, reader: VideoReader) -> list[Fraction]:
        """Returns the times of the packets that are large enough for a cut, with the keyframe's."""
        keyframe_size = min(p.size for p in (self.packets[0], self.next_keyframe) if p is not None)
        large = (packet for packet in self.packets if packet.size > _CUT_SHARE * keyframe_size)
        return [reader.time_of(packet.pts) for packet in large if packet.pts is not None]


def split_gops(packets: Iterable[Packet]) -> Iterator[Gop]:
    """Yields the GOPs of a stream. Each must be done with before the next is taken."""
    stream = iter(packets)
    keyframe = next(stream, None)

    def up_to_keyframe() -> Iterator[Packet]:
        nonlocal keyframe
        for packet in stream:
            if packet.is_keyframe:
                keyframe = packet
                return
            yield packet

    while keyframe is not None:
        held, size, rest, keyframe = [keyframe], 0, up_to_keyframe(), None
        for packet in rest:
            held.append(packet)
            if (size := size + packet.size) > _MAX_BYTES or len(held) > _MAX_PACKETS:
                yield Gop(held, rest)
                for _ in rest:
                    pass
                break
        else:
            yield Gop(held, next_keyframe=keyframe)
