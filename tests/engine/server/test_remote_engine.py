"""Tests an engine that is reached by its address, using only servers of its own on loopback."""

import shutil
from pathlib import Path

import pytest
import trustme

from clips import take, write
from command import Command, serving
from nextcut.client.remote import RemoteEngine
from nextcut_engine.server.remote import RemoteConfig
from nextcut_proto.errors import BadRequestError
from timelines import clip, load, save, timeline, video

SUBTITLES = "1\n00:00:00,200 --> 00:00:01,800\nThe secret word is marzipan.\n"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The same footage in two folders, as on two machines."""
    root = tmp_path_factory.mktemp("site")
    (root / "there").mkdir()
    for seed in range(3):
        write(root / "there" / f"{seed} é.mp4", take(seed, 60))
    shutil.copytree(root / "there", root / "here")
    (root / "token").write_text("0123456789abcdefghij\r\n")
    authority = trustme.CA()
    certificate = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(root / "ca.pem")
    certificate.cert_chain_pems[0].write_to_path(root / "cert.pem")
    certificate.private_key_pem.write_to_path(root / "key.pem")
    return root


@pytest.fixture(scope="module")
def options(site):
    secrets = ["--token-file", site / "token", "--tls-cert", site / "cert.pem"]
    with serving(
        Command(site / "server"), *secrets, "--tls-key", site / "key.pem", "--media", site / "there"
    ) as address:
        yield [
            *("--engine", address, "--map", f"{site / 'here'}={site / 'there'}"),
            *("--token-file", site / "token", "--tls-cert", site / "ca.pem"),
        ]


def test_results_name_our_own_paths_and_no_engine_starts_here(fresh_nextcut, site, options):
    here = site / "here"
    edit = save(timeline(video(clip(here / "0 é.mp4", 0, 50))), site / "edit.otio")
    result = fresh_nextcut.json("next", edit, here, "-o", site / "out.otio", *options)
    assert {entry["path"] for entry in result["suggestions"]} == {
        f"{here}/{n} é.mp4" for n in (1, 2)
    }
    written = {item.media_reference.target_url for item in load(site / "out.otio").find_clips()}
    assert {Path(path).parent for path in written} == {here}
    fresh_nextcut("engine", "status", code=1)
    assert fresh_nextcut.json("engine", "status", *options)["frames_analysed"] > 0
    assert (
        f"{here}/gone.mp4: not found"
        in fresh_nextcut("shots", here / "gone.mp4", *options, code=1).stderr
    )


def test_nothing_outside_the_media_folders_is_opened(fresh_nextcut, site, options):
    private = write(site / "private.mp4", take(4, 60))
    (site / "private.srt").write_text(SUBTITLES)
    for folder in (site / "here", site / "there"):
        (folder / "odd").mkdir()
        (folder / "odd/link.mp4").symlink_to(private)
        shutil.copy(private, folder / "odd/talk.mp4")
        (folder / "odd/talk.srt").symlink_to(site / "private.srt")
        (folder / "odd/list.mp4").write_text("ffconcat version 1.0\nfile link.mp4\n")
    odd = site / "here/odd"
    try:
        result = fresh_nextcut.json("index", private, odd, *options)
        assert [Path(entry["path"]).name for entry in result["indexed"]] == ["talk.mp4"]
        reasons = {Path(entry["path"]).name: entry["reason"] for entry in result["skipped"]}
        assert all("outside" in reasons[name] for name in ("private.mp4", "link.mp4"))
        assert (
            "marzipan" not in fresh_nextcut("stories", odd / "talk.mp4", "--json", *options).stdout
        )
        for option, more in (
            ("--transcript", ()),
            ("--model", ()),
            ("--font", ("--render", site / "videos")),
        ):
            asked = "stories", odd / "talk.mp4", option, site / "private.srt", *more, *options
            assert "outside" in fresh_nextcut(*asked, code=1).stderr
    finally:
        shutil.rmtree(odd)


def test_a_wrong_token_or_certificate_is_named(fresh_nextcut, site, options):
    (site / "wrong").write_text("x" * 20)
    trustme.CA().cert_pem.write_to_path(site / "stranger.pem")
    for option, file in (("--token-file", "wrong"), ("--tls-cert", "stranger.pem")):
        asked = "index", site / "here", *options, option, site / file
        assert option in fresh_nextcut(*asked, code=1).stderr


@pytest.mark.parametrize("missing", range(4))
def test_beyond_loopback_every_safeguard_is_needed(site, missing):
    given = [site / "token", site / "cert.pem", site / "key.pem", [site / "there"]]
    assert RemoteConfig.from_options("0.0.0.0:50051", *given).credentials
    given[missing] = [] if missing == 3 else None
    option = ("--token-file", "--tls-cert", "--tls-key", "--media")[missing]
    with pytest.raises(BadRequestError, match=f"Add {option}\\.$"):
        RemoteConfig.from_options(
            "0.0.0.0:50051", *given, spell=lambda name: f"--{name.replace('_', '-')}"
        )


def test_serve_refuses_to_start_unguarded(fresh_nextcut):
    refusal = fresh_nextcut("engine", "serve", "--listen", "0.0.0.0:0", code=1).stderr
    assert "--token-file, --media, --tls-cert, --tls-key" in refusal


def test_the_deepest_folder_is_mapped_in_the_other_systems_spelling(site, monkeypatch):
    monkeypatch.setenv("NEXTCUT_ENGINE", "studio:50051")
    monkeypatch.setenv("NEXTCUT_ENGINE_TOKEN_FILE", str(site / "token"))
    nas, other = site / "nas", site / "nasty/1.mp4"
    monkeypatch.setenv("NEXTCUT_ENGINE_MAP", f"{nas}=/mnt/nas/;{nas}/b = D:\\b roll\\")
    remote = RemoteEngine.from_options()
    for ours, theirs in (
        (str(nas / "a/1.mp4"), "/mnt/nas/a/1.mp4"),
        (str(nas / "b/c/1.mp4"), "D:\\b roll\\c\\1.mp4"),
        (str(other), str(other)),
    ):
        assert (remote.to_remote_path(ours), remote.to_local_path(theirs)) == (theirs, ours)
