"""The `nextcut quit` command, which ends what runs in the background."""

from nextcut.cli import display, engine


def quit_all() -> None:
    """End the home page and stop the engine, cancelling their jobs."""
    # These take a while to import.
    from nextcut.client.processes import engine_processes, wait_until_ended
    from nextcut.review.server.single_home import end_home

    if end_home():
        display.print_line("Ended the home page.")
    processes = engine_processes()
    engine.stop()
    # The installer goes on to replace their libraries, which Windows allows only once they end.
    wait_until_ended(processes)
