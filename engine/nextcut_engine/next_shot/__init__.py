"""Suggests the next shot: ranks the whole bin, then trims the best candidates to the frame.

`pipeline.suggest_next` runs these steps:

1. `inputs` loads the `edit_shots`, and at the same time the `candidates` of every file in the bin.
2. `query` scores them against a text query, or against the speech under a cutaway.
3. `scoring` adds the model's terms, and that of `capture_order`.
4. `selection` picks the best, and `refine` finds their in and out points by `trimming`.
   For several shots in a row, `sequence` picks them, with the `sequence_terms` and the `scenes`.
5. `reasons` explains each pick.

Ranking uses only the coarse analysis, which samples a frame every few seconds. Only the picks get
the exact analysis, which decodes every frame of a short range.
"""
