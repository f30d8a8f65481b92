"""Phrases and patterns that show whether a sentence opens, closes or continues a topic."""

import re

# Sentences are compared with these by embedding. The text model is multilingual, so they work
# for every language. The shipped weights have an input for each, so after any change here, run
# `python -m nextcut_training.rebuild stories`.
DISCOURSE_MARKERS = (
    "Okay, so.",
    "All right, now.",
    "Let's move on to the next topic.",
    "The next thing is",
    "Now I want to talk about",
    "I'm going to show you",
    "Let's start with the first",
    "Let me ask you about",
    "I have another question.",
    "What do you think about this?",
    "You mentioned earlier that",
    "Let's go back to",
    "Finally, the last thing",
    "Hello and welcome, everyone.",
    "Please, over to you.",
    "Thank you very much.",
    "That's all I have.",
    "Are there any questions?",
    "To sum up, in conclusion",
    "Goodbye, see you next time.",
    "Great, that's wonderful.",
    "Yes, exactly.",
    "No, I don't think so.",
    "Because of that",
    "But on the other hand",
    "And then it also",
    "For example",
    "I mean, you know",
)

# Words that say nothing, in several languages. The test for a continuation looks past them, and its
# result is an input of TruNet.
_FILLERS = (
    "so|okay|ok|well|now|um|uh|oh|like|you know|all right|alright|"
    "alors|donc|bon|also|na|bueno|pues|então|allora|ну"
)
# Words that answer, continue or point back, in English, Spanish, Portuguese, French, Italian,
# German, Dutch and Russian. A word is left out if it is a normal opening in another of these.
_CONTINUATIONS = """
    and|but|or|because|cause|cuz|which|then|therefore|thus|however|otherwise|instead|plus|anyway|
    also|again|though|whereas|that|those|these|it|its|he|she|they|his|her|their|them|yes|yeah|yep|
    no|nope|right|exactly|absolutely|sure|correct|same|i mean|for example|for instance|in fact|
    in that|in other words|as a result|after that|at that|on top of|the other|another|the second|
    this (?:is why|is because|is what|is where|means|one|way|will|would|was)|thanks?|
    y|pero|porque|por eso|entonces|eso|esto|además|sí|mas|isso|por isso|sim|
    et|mais|parce|c'est pour|ça|cela|ensuite|puis|oui|non|e|ma|perché|quindi|
    und|aber|oder|weil|denn|deshalb|deswegen|darum|daher|dann|außerdem|ja|nein|genau|
    maar|omdat|daarom|dus|и|но|да|нет|
    потому|поэтому""".replace("\n    ", "")
# The same for Chinese, Japanese and Korean, where no space follows.
_CONTINUATIONS_UNSPACED = (
    "所以|但是|因为|因此|然后|而且|だから|でも|しかし|それで|そして|그래서|하지만|그리고"
)
_STARTS_AS_CONTINUATION = re.compile(
    rf"\W*(?:(?:{_FILLERS})\W+)*(?:(?:{_CONTINUATIONS})\b|{_CONTINUATIONS_UNSPACED})",
    re.IGNORECASE,
)
_ENDS_IN_BACK_REFERENCE = re.compile(
    r"(?:\S+ ){1,9}(?:that|this|it|them|those|there|too|as well|again)\W*$", re.IGNORECASE
)
_BACKCHANNEL = re.compile(
    rf"(?:\W*(?:{_FILLERS}|yeah|yes|yep|right|cool|great|awesome|good|nice|sure|exactly|perfect|"
    r"wow|hmm|mm|mhm|ja|oui|sí|genau)\b)+\W*",
    re.IGNORECASE,
)


def is_backchannel(sentence: str) -> bool:
    """Returns whether a sentence is only a short acknowledgement, such as "yeah, right"."""
    return len(sentence) < 30 and _BACKCHANNEL.fullmatch(sentence) is not None


def needs_prior_context(sentence: str) -> bool:
    """Returns whether a sentence depends on the one before it.

    It does if it opens with words such as "so that's why", or is short and ends in one such as
    "it".
    """
    return bool(_STARTS_AS_CONTINUATION.match(sentence) or _ENDS_IN_BACK_REFERENCE.match(sentence))
