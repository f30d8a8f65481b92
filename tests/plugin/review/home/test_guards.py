"""Tests that only the user's own page can browse files, and fetch what nextcut has written."""

import http.client
import json
import os
import socket
import stat
import sys
import threading
import webbrowser
from queue import SimpleQueue
from urllib.parse import urlsplit

import pytest

from nextcut.review import page_state
from nextcut.review.server import auth, single_home
from open_home import HomeEngine, recordings
from review_page import ReviewClient

NOBODY = 65534


@pytest.fixture
def written(home, tmp_path):
    """Returns a review's client, and the first video and the table that it has written."""
    review = home.open(home.start("chapters", *recordings(tmp_path, "private.mp4")))
    video = review.export("videos")["exported"]["finished"][0]
    return review, video, review.export("table")["exported"]["finished"][0]


def test_another_page_or_user_gets_no_name_and_no_file(home, written, tmp_path):
    review, video, _ = written
    host, id = urlsplit(home.address).netloc, home.cards()["private.mp4"]["id"]
    requests = [
        ("browse", {"path": str(tmp_path), "kinds": ["video"]}),
        (f"project/{id}/browse", {"path": str(tmp_path), "kinds": ["video"]}),
        ("state", None),
        (f"finished/{video['id']}", None),
        (f"project/{id}/finished/{video['id']}", None),
        (f"thumbnail/{id}", None),
        (auth.ONE_TIME_ROUTE, {}),
    ]
    other_pages = [
        {"Origin": "https://example.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        # A name that was made to resolve to this computer.
        {"Host": f"example.test:{host.split(':')[1]}"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "video"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ]
    for path, body in requests:
        assert home.fetch(path, body, Origin=f"http://{host}")[0] == 200
    for path, body in (*requests, ("act/quit", {})):
        replies = [home.fetch(path, body, **headers) for headers in other_pages]
        for secret in ("", "/", f"{'x' * 32}/", home.address.split("/")[3][:-1] + "/"):
            replies.append(ReviewClient(f"http://{host}/{secret}").fetch(path, body))
        assert {status for status, _ in replies} == {403}, path
        assert not any(b"private" in text for _, text in replies)
    assert not review.state()["endMessage"]


def test_a_file_is_served_only_by_the_id_of_a_video_that_was_written(home, written, tmp_path):
    review, video, table = written
    assert review.fetch(f"finished/{video['id']}") == (200, b"0123456789")
    assert review.fetch(f"finished/{video['id']}", Range="bytes=2-4") == (206, b"234")
    source = tmp_path / "private.mp4"
    for name in (table["id"], page_state.short_id(source), source, f"..%2F{source.name}"):
        assert review.fetch(f"finished/{name}")[0] == 404
        assert home.fetch(f"thumbnail/{name}")[0] == 404
    assert "no longer" in review.refusal("show_in_folder", id=page_state.short_id(source))
    assert "pattern" in home.refusal("open", id="../settings")
    (path := tmp_path / video["folder"] / video["name"]).unlink()
    assert "moved or deleted" in review.refusal("show_in_folder", id=video["id"])
    path.symlink_to(source)
    assert review.fetch(f"finished/{video['id']}")[0] == 404


def status_of(address, owner=None):
    """Requests an address once, from a socket that belongs to `owner` if one is given."""
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.hostname, parts.port)
    with socket.socket() as connection.sock:
        if owner:
            os.fchown(connection.sock.fileno(), owner, -1)
        connection.sock.connect((parts.hostname, parts.port))
        connection.request("GET", parts.path)
        return connection.getresponse().status


def one_time_address(home):
    return home.fetch(auth.ONE_TIME_ROUTE, {})[1].decode()


def test_the_address_for_a_browsers_command_line_works_once_and_not_for_long(home, monkeypatch):
    address = one_time_address(home)
    assert [status_of(address), status_of(address)] == [303, 403]
    monkeypatch.setattr(auth, "_ONE_TIME_SECONDS", -1)
    assert status_of(one_time_address(home)) == 403


@pytest.mark.skipif(sys.platform != "linux" or os.getuid(), reason="needs root on Linux")
def test_another_user_who_reads_that_address_first_cannot_use_it(home):
    address = one_time_address(home)
    assert [status_of(address, NOBODY), status_of(address)] == [403, 303]


def start_home(**options):
    """Starts it as the command does. Returns the thread, the address and whether it serves."""
    told = SimpleQueue()
    arguments = HomeEngine(), lambda *facts: told.put(facts)
    thread = threading.Thread(target=single_home.show_home, args=arguments, kwargs=options)
    thread.daemon = True
    thread.start()
    return thread, *told.get(timeout=60)


def test_the_home_page_can_be_ended_from_outside(own_home):
    server, *_ = start_home(open_browser=False)
    assert single_home.end_home()
    server.join()
    assert not single_home.end_home()


def test_a_second_start_shows_the_running_page_whose_address_is_private(own_home, monkeypatch):
    opened = SimpleQueue()
    monkeypatch.setattr(webbrowser, "open", opened.put)
    # What a killed server left behind. Another program has its port, and must hear nothing.
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        stale = {"address": f"http://127.0.0.1:{squatter.getsockname()[1]}/old/", "version": ""}
        (file := single_home.run_folder() / "home.json").write_text(json.dumps(stale))
        server, address, is_served = start_home()
        squatter.setblocking(False)
        with pytest.raises(BlockingIOError):
            squatter.accept()
    second, *facts = start_home()
    assert (is_served, facts) == (True, [address, False])
    second.join()
    if os.name == "posix":
        assert [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)] == [0o600, 0o700]
    for given_to_browser in (opened.get(timeout=60), opened.get(timeout=60)):
        assert address.split("/")[3] not in given_to_browser
        assert status_of(given_to_browser) == 303
    monkeypatch.setattr(single_home, "build_version", lambda: "the next release")
    upgraded, new_address, is_served = start_home(open_browser=False)
    server.join()
    assert is_served and new_address != address
    ReviewClient(new_address).act("quit")
    upgraded.join()
    assert not file.exists()
