"""The program that Resolve's menu script starts. It calls Resolve's API over stdin and stdout."""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from nextcut.client.engine import Engine
from nextcut.menus.common import LABELS, MESSAGES, find_stories, tighten
from nextcut.menus.status_window import StatusWindow
from nextcut.resolve.bridge import Bridge
from nextcut.resolve.cutaways import add_cutaways
from nextcut.resolve.draft import draft_first_cut
from nextcut.resolve.next_shot import suggest_next_shot
from nextcut.resolve.self_test import self_test
from nextcut.resolve.session import ResolveSession
from nextcut.resolve.stories import cut_up
from nextcut_proto.errors import CancelledError, NextcutError
from nextcut_proto.values import Progress


def run(job: str, length: str | None, aspect: str | None, bridge: Bridge) -> None:
    """Runs one menu entry's job, and reports in Resolve's console and in a status window.

    The window stays open only if there is an error or a note to read.
    """
    window, stages, lines = StatusWindow(LABELS.get(job, "Self-test")), set[str](), list[str]()

    def show(progress: Progress) -> None:
        window.show(progress)
        if progress.stage not in stages:
            stages.add(progress.stage)
            bridge.print_to_console(f"nextcut: {progress.stage}")

    def on_review_open(line: str) -> None:
        """Prints the review's address and closes the window, since the page shows the rest."""
        bridge.print_to_console(f"nextcut: {line}")
        window.end("")

    engine, session, can_close_window = Engine(show), None, False
    with tempfile.TemporaryDirectory(prefix="nextcut-", ignore_cleanup_errors=True) as scratch:
        try:
            session = ResolveSession(bridge.resolve, Path(scratch))
            if job == "next":
                lines.append(suggest_next_shot(session, engine))
            elif job == "draft":
                lines.append(draft_first_cut(session, engine))
            elif job == "cutaways":
                lines.append(add_cutaways(session, engine))
            elif job == "stories":
                find = partial(find_stories, length=length, engine=engine, aspect=aspect)
                lines.append(cut_up(session, engine, find))
            elif job == "tighten":
                lines.append(cut_up(session, engine, partial(tighten, engine=engine)))
            elif job == "next-review":
                # The server's libraries take a while to import, and only a review needs them.
                from nextcut.resolve.review import review_next_shots

                lines.append(review_next_shots(session, engine, on_review_open))
            elif job == "stories-review":
                from nextcut.resolve.review import review_stories

                lines.append(review_stories(session, engine, length, on_review_open))
            else:
                lines.append(self_test(session, engine))
            can_close_window = not session.notes
        except (NextcutError, OSError) as error:
            lines.append(MESSAGES.error(error))
            can_close_window = isinstance(error, CancelledError)
    text = "\n".join([*lines, *dict.fromkeys(session.notes if session else ())])
    bridge.print_to_console(f"nextcut: {text}")
    window.end("" if can_close_window else text)


def main() -> None:
    """Runs the job that `sys.argv` names, with the stories' length and aspect if they follow."""
    # Redirect stdout to stderr, so that what a library prints is not mistaken for an API call.
    calls = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="ascii")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    job, length, aspect = (*sys.argv[1:], "", "")[:3]
    run(job, length or None, aspect or None, Bridge(sys.stdin, calls))


if __name__ == "__main__":
    main()
