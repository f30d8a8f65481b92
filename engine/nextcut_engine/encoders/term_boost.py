"""Favours the user's names and terms while a transducer chooses its tokens (shallow fusion)."""

from collections.abc import Sequence

from nextcut_engine.arrays import Floats

# What is added to the logit of a token that starts a term, and of one that goes on with it.
_START_BONUS, _FOLLOWING_BONUS = 1.0, 5.0


class TermBoost:
    """Chooses the tokens of one clip in turn, and follows the terms that they have begun."""

    def __init__(self, terms: Sequence[str], pieces: Sequence[str]) -> None:
        self._pieces = pieces
        self._tokens = {piece: token for token, piece in enumerate(pieces)}
        self._terms = [f" {term}" for term in terms]
        self._starts = self._first_tokens(self._terms)
        # What is still to come of each term that has begun.
        self._rests: list[str] = []

    def choose(self, logits: Floats) -> int:
        """Returns the likeliest token, given the logit of each piece."""
        boosted, following = logits.copy(), self._first_tokens(self._rests)
        boosted[self._starts] = logits[self._starts] + _START_BONUS
        boosted[following] = logits[following] + _FOLLOWING_BONUS
        piece = self._pieces[token := int(boosted.argmax())]
        begun = (text for text in (*self._rests, *self._terms) if piece and text.startswith(piece))
        self._rests = [text[len(piece) :] for text in begun]
        return token

    def _first_tokens(self, texts: Sequence[str]) -> list[int]:
        """Returns every token with which one of the texts can begin."""
        prefixes = {text[:end] for text in texts for end in range(1, len(text) + 1)}
        return [self._tokens[prefix] for prefix in prefixes if prefix in self._tokens]
