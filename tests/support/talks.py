"""A made-up radio talk on three topics, as subtitles and as speech."""

import numpy as np

from clips import SOUND_RATE, numbered, take, write

BREAD = """Welcome to the show, where today we begin with baking bread at home.
A good loaf needs only flour, water, salt and a little yeast.
You mix the flour and the water first, and let the dough rest for half an hour.
Then you add the salt and knead the dough until it feels smooth.
So that's why the kitchen must be warm while the dough is rising.
Most people bake their bread in an oven that is far too cold.
How hot should the oven be for a proper crust?
The oven should be as hot as it goes, with a pan of water for steam.
The steam keeps the crust soft while the loaf is still growing.
After forty minutes the bread is dark brown and sounds hollow.
Let the loaf cool on a rack before you cut the first slice.
Fresh bread with butter is the best reward a baker can have."""
PLANETS = """Now let's move on to the next topic, which is the planets of the night sky.
Jupiter is the largest planet, and you can see its moons with a small telescope.
Saturn is further from the sun, and its rings are made of ice and rock.
Both planets are giant balls of gas with no ground to stand on.
And that is the reason no spacecraft will ever land on them.
Mars is a much smaller planet, with red deserts and frozen poles.
Which planet is the easiest to find without a telescope?
Venus is the easiest, because it shines brighter than any star.
The planet appears low in the sky just after the sun has set.
Astronomers now know of thousands of planets around other stars.
Some of those distant worlds may even have oceans like the Earth.
A clear night and a cheap telescope will show you the whole solar system."""
FOOTBALL = """Finally I want to talk about football and the big match last weekend.
The home team scored two goals in the first ten minutes of the game.
Their young striker ran past three defenders and beat the goalkeeper.
The visiting coach changed half of his players at the break.
But the second half of the match was a very different story.
The referee gave a penalty, and the whole stadium went silent.
Who won the football match in the end?
The visitors won the match with a goal in the very last minute.
The fans sang for their team long after the final whistle.
The club now leads the league by three points with two games to play.
The coach says that his players will be ready for the cup final.
That is all the football for this week, and thank you for listening."""
GERMAN = """Heute sprechen wir über die Gehaltsverhandlung, und zwar aus Sicht der Angestellten.
Vor der Gehaltsverhandlung solltest du deinen Marktwert kennen.
Den Marktwert findest du heraus, indem du mit Kollegen aus anderen Firmen sprichst.
Im Gespräch nennst du dann zuerst eine Zahl, die etwas über deinem Ziel liegt.
Viele machen den Fehler, dass sie das erste Angebot sofort annehmen.
Wenn der Head of Engineering nein sagt, dann frag einfach nach Remote Work.
Auch ein paar Urlaubstage mehr sind am Ende bares Geld wert.
Das Ergebnis der Gehaltsverhandlung lässt du dir immer schriftlich geben.
Und nach einem Jahr bittest du um den nächsten Termin für dein Gehalt."""
TOPICS = [topic.splitlines() for topic in (BREAD, PLANETS, FOOTBALL)]
LINES = [line for topic in TOPICS for line in topic]


def timed_cues(lines=LINES, start=1.0, pause=0.6):
    """Returns (start, end, text) for each line, at a speaker's pace. Times are in seconds."""
    cues = []
    for line in lines:
        end = start + 0.07 * len(line)
        cues.append((round(start, 3), round(end, 3), line))
        start = end + pause
    return cues


def synthesise_talk(speak, lines=LINES, lead=1.0, pause=0.6):
    """Speaks the lines with the `speak` fixture, and returns the samples and the true cues."""
    parts, cues = [np.zeros(int(lead * SOUND_RATE))], []
    for line in lines:
        start, said = sum(map(len, parts)) / SOUND_RATE, speak(line)
        cues.append((start, start + len(said) / SOUND_RATE, line))
        parts += [said, np.zeros(int(pause * SOUND_RATE))]
    return np.concatenate(parts), cues


def write_paused_talk(speak, path, rate=25):
    """Writes eight seconds of numbered frames and their subtitles, and returns the path.

    A sentence is said in the first two seconds and another in the last two.
    """
    samples, cues = np.zeros(8 * SOUND_RATE), []
    for start, line in ((0.1, "Bread needs a hot oven."), (6.2, "Then it has to cool.")):
        said, first = speak(line), round(start * SOUND_RATE)
        samples[first : first + len(said)] = said
        cues.append((start, start + len(said) / SOUND_RATE, line))
    write_srt(path.with_suffix(".srt"), cues)
    return write(path, numbered(take(9, 8 * rate)), rate, sounds=[samples])


def srt_time(seconds, mark=","):
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}".replace(".", mark)


def srt(cues):
    blocks = (
        f"{n}\n{srt_time(a)} --> {srt_time(b)}\n{text}\n" for n, (a, b, text) in enumerate(cues, 1)
    )
    return "\n".join(blocks)


def write_srt(path, cues):
    path.write_text(srt(cues), encoding="utf-8")
    return path


def edges_inside_sentences(stories, cues):
    """Returns (time, text) for each story boundary that falls inside a cue."""
    edges = [story[side] for story in stories for side in ("start", "end")]
    return [(edge, text) for edge in edges for a, b, text in cues if a + 0.001 < edge < b - 0.001]
