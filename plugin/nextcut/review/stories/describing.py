"""Describes a recording's text, stories and look to the page, as JSON."""

from dataclasses import astuple, dataclass, replace
from fractions import Fraction
from itertools import islice

from nextcut.projects.story_choices import HandEdits, ReviewedStory
from nextcut.review.page_state import short_id
from nextcut.review.preview import PreviewRegistry, PreviewSource
from nextcut.review.stories import edits
from nextcut.review.stories.titles import is_due
from nextcut.review.stories.verdicts import describe_verdict
from nextcut.workflows.stories.by_hand import HandEditor
from nextcut.workflows.stories.cutting import ProposedCut, is_put_back
from nextcut.workflows.stories.editing import ASPECTS
from nextcut.workflows.stories.result import StorySet
from nextcut.workflows.stories.shot_framing import EditedShot
from nextcut.workflows.stories.words import Words
from nextcut_proto.time import Span


def outline(words: Words, preview: PreviewSource) -> dict[str, object]:
    """Returns the boundary score for each second, and the sentences with their words' frames."""
    frames = iter(words.frames(range(len(words))))
    sentences = [
        {
            "text": sentence.text,
            "speaker": sentence.speaker,
            "words": [word.text for word in sentence.words],
            "frames": list(islice(frames, len(sentence.words))),
            **preview.frame_range(sentence.span),
        }
        for sentence in words.outline.sentences
    ]
    curve = [round(value, 3) for value in words.outline.boundary_scores]
    return {"curve": curve, "sentences": sentences}


def look(current: HandEdits) -> dict[str, object]:
    """Returns the choices that hold for all stories."""
    captions = current.captions
    return {
        "tighten": current.tighten,
        "shape": next((name for name, aspect in ASPECTS.items() if aspect == current.aspect), ""),
        "style": captions.style.name.lower() if captions else "",
        "position": captions.position.name.lower() if captions else "auto",
        "hasTitleCard": current.title_card,
    }


@dataclass(frozen=True)
class StoryDescriber:
    """Describes stories as they would be written. `recording` is a set without any."""

    editor: HandEditor
    current: HandEdits
    recording: StorySet
    preview: PreviewSource

    def text(self) -> dict[str, object]:
        """Returns the struck words."""
        return {"struck": [_indices(s.words) for s in self.editor.cutter.strikes(self.current)]}

    def summary(self, story: ReviewedStory, is_titling: bool) -> dict[str, object]:
        """Returns what the list shows of each story."""
        words, span = self.editor.words, self.recording.span_on_frames(story.span)
        titled = edits.to_story(story, self.editor.cutter, self.current)
        return {
            "id": story.id,
            "title": titled.title,
            "isTitled": bool(story.title),
            "isTitleDue": is_titling and is_due(story),
            "opening": titled.first_sentence,
            "closing": titled.last_sentence,
            # Indices into the outline's sentences, and into all of their words.
            "sentences": _indices(edits.sentence_range(story.span, words.outline)),
            "words": _indices(words.within(span)),
            # How long it plays.
            "seconds": float(self.editor.cutter.length(span, self.current)),
            "isDropped": story.is_dropped,
            "isTicked": story.is_ticked and not story.is_dropped,
            "isClip": story.is_clip,
            "verdict": story.verdict and describe_verdict(story.verdict),
            **self.preview.frame_range(story.span),
        }

    def details(self, story: ReviewedStory, previews: PreviewRegistry) -> dict[str, object]:
        """Returns what the page needs to play the selected story, and to edit it."""
        editor, current, span = self.editor, self.current, self.recording.span_on_frames(story.span)
        tightening, said = editor.cutter.tightening(span, current), editor.words.within(span)
        struck = filter(None, (strike.cut for strike in editor.cutter.strikes(current)))
        around = (part for cut in struck for part in cut.without([span]))
        holes = sorted([*span.without(editor.cutter.parts(span, current)), *around])
        framed = editor.framer.own_framing(span, current) if current.aspect else None
        shots = editor.framer.shots(span, current) if framed else []
        return {
            "id": story.id,
            # The frames that playback skips, also outside the story.
            "holes": [self.preview.frame_range(hole) for hole in holes],
            # Where its words start, if that is known better than in the outline.
            "wordFrames": editor.words.frames(said) if editor.words.are_timed(said) else [],
            "cuts": [self._cut(cut) for cut in tightening.cuts],
            "cutNotes": tightening.notes,
            "shots": [self._shot(shot, span) for shot in shots],
            "shotNotes": framed.notes if framed else (),
            "rendered": self._rendered(story, previews),
        }

    def _cut(self, cut: ProposedCut) -> dict[str, object]:
        return {
            "kind": cut.removal.kind.name.lower(),
            "text": cut.removal.text,
            "words": _indices(self.editor.words.marked(cut.mark)),
            "isPutBack": is_put_back(cut, self.current),
            **self.preview.frame_range(cut.removal.span),
        }

    def _shot(self, shot: EditedShot, story_span: Span) -> dict[str, object]:
        """Describes a shot by its middle frame, on which the page draws the crops."""
        framed = shot.framed
        span = framed.span.overlap(story_span) or framed.span
        middle = int(span.middle * self.preview.rate)
        panes = [
            {
                "index": index,
                "crop": astuple(pane.crop_at(float(Fraction(middle) / self.preview.rate))),
                "zoom": shot.crops[index].zoom if index in shot.crops else 1,
                "follows": len({keyframe.crop for keyframe in pane.keyframes}) > 1,
            }
            for index, pane in enumerate(framed.panes)
            if not pane.is_blurred
        ]
        return {
            "middle": middle,
            "layout": framed.layout.name.lower(),
            "chosen": shot.chosen.name.lower(),
            "isMoved": bool(shot.crops),
            "panes": panes,
            **self.preview.frame_range(span),
        }

    def _rendered(self, story: ReviewedStory, previews: PreviewRegistry) -> object:
        """Offers a preview of the story as it will be rendered, if that differs and is ready."""
        titled = edits.to_story(story, self.editor.cutter, self.current)
        one = replace(self.recording, stories=[titled])
        if (request := self.editor.preview_request(one, self.current)) is None:
            return None
        # Of the source, only the corrections can change.
        id = short_id(request.source.corrections, *list(vars(request).values())[1:])
        return previews.register(id, replace(self.preview, render=request))


def _indices(run: range) -> dict[str, int]:
    return {"first": run.start, "end": run.stop}
