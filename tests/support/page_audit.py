"""Checks what a page shows for small targets, weak contrast and controls without a name."""

from pathlib import Path

_SCRIPT = Path(__file__).with_suffix(".js").read_text()


def audit(page):
    """Fails unless all that is visible now meets WCAG AA in size, contrast and naming.

    As WCAG allows, it exempts disabled controls, and the size of a target within a line of text.
    """
    # After a link is followed, the page's text is there before its styles.
    page.wait_for_load_state()
    faults = page.evaluate(_SCRIPT)
    assert not faults, "\n".join(faults)
