"""Tells a gerund that opens a title, such as "Choosing", from a name such as "Boeing"."""

from collections.abc import Iterable, Sequence

# Those that open the titles that the title model was trained on.
_KNOWN_TEXT = """
accelerating accessing acting activating adding adopting aligning analyzing animating announcing
applying asking attracting authoring automating autoscaling avoiding babysitting balancing being
betting billing blaming blocking booting boring borrowing breaking bringing building burning burying
buying caching canceling catching chaining charging chatting checking choosing cleaning closing
coding combining coming committing communicating comparing competing compressing configuring
connecting continuing controlling converting convincing counting covering creating customizing
dealing debating debugging decaying deciding defending defining delaying deleting deploying
designing detecting developing differentiating discovering documenting dogfooding downloading
drawing drinking driving earning editing embedding enabling engaging engineering experimenting
explaining extending extracting faking falling fetching fighting filling finding finishing fixing
flattening focusing forgetting formatting founding freelancing freezing funding fundraising
generating getting giving going growing guessing handing handling hanging helping hiring hyping
identifying imitating improving including installing insulating integrating interviewing introducing
inventing investigating isolating joining jumping keeping knowing labeling launching leading
learning leaving legitimizing letting linking linting listening living looking losing lowering
maintaining making managing mapping marketing masking maximizing measuring merging migrating
minifying mining mixing monetizing monitoring moving naming needing networking onboarding optimizing
organizing overcoming overwriting owning packaging paying picking piloting pitching playing posting
precomputing predicting preferring preparing presenting pricing prioritizing probing programming
protecting providing querying queuing quitting raising reaching reading rebuilding recalling
recapping recording recovering recurring redefining redesigning reducing reflecting refreshing
registering relating relaxing releasing relying remembering rendering renting replacing reproducing
requesting resetting resizing restarting returning reusing revealing reviewing revisiting rewatching
rewriting rolling rotating routing running sanitizing saving saying scaling scoring securing seeing
selling sending separating serializing setting settling sharing shifting shipping shortening showing
skipping sleeping slowing solving specializing speeding spending spinning splicing splitting
standardizing starting staying sticking stopping storing streaming struggling styling subscribing
summarizing supporting switching synchronizing syncing tackling taking tallying tasting teaching
telling testing thanking throttling throwing tracking translating traveling treating truncating
trusting trying turning understanding unraveling using validating valuing verifying versioning
visualizing voting waiting wanting watching weighing welcoming working wrapping writing
"""
_KNOWN = frozenset(_KNOWN_TEXT.split())
# These begin a verb's object, and hardly ever follow a name.
_OBJECT_STARTS = frozenset(["a", "an", "the", "your", "our", "their", "how", "what", "up", "out"])


def opens_with_gerund(title: Sequence[str], spoken: Iterable[str]) -> bool:
    """Returns whether the first of a title's words is a verb's form in -ing.

    It is if it is a known one, if an object follows, or if its verb is among the spoken words.
    """
    first = title[0].casefold()
    if not first.endswith("ing"):
        return False
    has_object = len(title) > 1 and title[1] in _OBJECT_STARTS
    # Case counts, so that "Mr Brown" is no form of "Browning".
    return first in _KNOWN or has_object or not _verb_forms(first).isdisjoint(spoken)


def _verb_forms(gerund: str) -> set[str]:
    """Returns the spellings that a regular verb's other forms may have."""
    stem = gerund.removesuffix("ing")
    if len(stem) < 3:
        return set()
    stems = {stem, stem[:-1]} if stem[-1] == stem[-2] else {stem}
    if stem.endswith("y"):
        stems.add(f"{stem[:-1]}i")
    return {form + ending for form in stems for ending in ("", "e", "s", "es", "ed")}
