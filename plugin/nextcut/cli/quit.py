"""The `nextcut quit` command, which ends what runs in the background."""

from nextcut.cli import display, engine


def quit_all() -> None:
    """End the home page and stop the engine, cancelling their jobs."""
    # The server's libraries take a while to import.
    from nextcut.review.server.single_home import end_home

    if end_home():
        display.print_line("Ended the home page.")
    engine.stop()
