"""Cuts the footage in a bin into a whole film.

`pipeline.make_draft` runs these steps:

1. `footage` splits the bin into takes and groups them into scenes. `takes` finds those in which
   someone speaks to the camera, with `speech`, and those that are cards, with `title_cards`.
2. `sections` makes a section of each scene, or `script` one of each line. `pins` gives them the
   shots that the user has pinned.
3. `planning` shares the time out among the sections, and `filling` fills each. For that, `picking`
   picks takes with TCC and the `terms` of the sequence, and `moments` finds the part of each to
   show. `scale_runs` then breaks up the runs of one scale.
4. `timing` turns the moments' lengths, which can stretch, into cuts that add up to the wish.
5. With `music`, which has set the pace of step 3, `beat_cuts` moves those cuts onto its beats.
6. `results` places the shots on the cuts, with their reasons.
7. `soundtrack` lays the beds under them. `mixing` sets the levels, which `sound_levels` measures.

For a request that has only pinned shots, `given_shots` goes straight to step 7.
"""
