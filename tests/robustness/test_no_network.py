"""Tests that neither other people's files nor the models make us reach the network.

Every address here is a listener of the test's own, on loopback.
"""

import socket

import numpy as np
import pytest

from clips import take, write
from kdenlive_projects import entry, file, project, track
from talks import LINES, synthesise_talk
from timelines import clip, save, timeline, video


@pytest.fixture
def listener():
    """Its address. The test fails if anything has connected by its end."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_project_cannot_make_us_fetch_anything(nextcut, listener, tmp_path):
    good, other = (write(tmp_path / f"{n}.mp4", take(n, 60)) for n in (1, 2))
    hls = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"
    playlists = {
        "far.m3u8": hls.format(f"{listener}/a.ts"),
        "far.mp4": hls.format(f"{listener}/a.ts"),
        "near.m3u8": hls.format(write(tmp_path / "near.ts", take(3, 60))),
        "list.mov": f"ffconcat version 1.0\nfile {listener}/a.mp4\n",
        "dash.mpd": f'<MPD profiles="dash:profile"><BaseURL>{listener}/</BaseURL></MPD>',
    }
    for name, text in playlists.items():
        (tmp_path / name).write_text(text)
    urls = [f"{listener}/a.mp4", f"concat:{listener}/a.mp4", f"/{listener}/a.mp4", *playlists]
    edit = timeline(video(*(clip(url, 0, 25) for url in urls), clip(good, 0, 50)))
    result = nextcut.json("next", save(edit, tmp_path / "edit.otio"), other)
    assert len(result["skipped"]) == len(urls)
    assert sum("is a playlist" in own["reason"] for own in result["skipped"]) == len(playlists)

    files = [
        file("f1", good, 60),
        file("f2", f"{listener}/a.mlt", 60, "producer", mlt_service="xml"),
    ]
    source = project(tmp_path / "a.kdenlive", files, [track(entry("f2", 0, 9), entry("f1", 0, 49))])
    assert nextcut.json("next", source, other)["suggestions"]


@pytest.mark.parametrize("root", ["mlt", "xmeml", "fcpxml"])
def test_xml_fetches_no_entity_or_definition(nextcut, listener, tmp_path, root):
    (secret := tmp_path / "secret").write_text("marzipan")
    for doctype in (
        f'SYSTEM "{listener}/a.dtd"',
        f'[<!ENTITY e SYSTEM "{listener}/e">]',
        f'[<!ENTITY % p SYSTEM "{listener}/p"> %p;]',
        f'[<!ENTITY e SYSTEM "{secret.as_uri()}">]',
    ):
        (path := tmp_path / "a.xml").write_text(f"<!DOCTYPE {root} {doctype}><{root}>&e;</{root}>")
        said = nextcut("next", path, code=1).stderr
        assert ("is damaged" in said, "marzipan" in said) == (True, False)


@pytest.mark.usefixtures("no_converted_models")
def test_with_its_models_it_calls_nobody(fresh_nextcut, listener, speak, tmp_path):
    assert fresh_nextcut.json("doctor", "--download")["ok"]
    fresh_nextcut("engine", "stop")
    names = ("HF_ENDPOINT", "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")
    fresh_nextcut.environment |= dict.fromkeys(names, listener) | {"NO_PROXY": "", "no_proxy": ""}
    samples, _ = synthesise_talk(speak, LINES[:3])
    talk = write(tmp_path / "talk.mp4", take(1, len(samples) // 1920), sounds=[np.array(samples)])
    result = fresh_nextcut.json("stories", talk, "--render", tmp_path / "out", "--vertical")
    assert "show" in result["stories"][0]["first_sentence"]
    # It is long enough for the title model, which was there.
    assert not any("key phrases" in note for note in result["notes"])
    edit = save(timeline(video(clip(talk, 0, 50))), tmp_path / "edit.otio")
    other = write(tmp_path / "b.mp4", take(2, 50))
    assert fresh_nextcut.json("next", edit, other, "--about", "squares")["suggestions"]
