"""Cuts the footage in a bin into a whole film.

`pipeline.make_draft` runs these steps:

1. `footage` splits the bin into takes and groups them into scenes. `speech` finds those in which
   someone speaks to the camera, and `title_cards` those that only show text.
2. `sections` makes a section of each scene, or `script` one of each line.
3. `planning` shares the time out among the sections. `filling` picks each one's takes with TCC and
   the sequence terms of `next_shot`, and `moments` finds the part of each take to show.
4. `timing` turns the moments' lengths, which can stretch, into cuts that add up to the wish.
5. With `music`, which has set the pace of step 3, `beat_cuts` moves those cuts onto its beats.
6. `results` places the shots on the cuts, with their reasons.
7. `mixing` sets the levels of the shots and the beds, which `sound_levels` measures.
"""
