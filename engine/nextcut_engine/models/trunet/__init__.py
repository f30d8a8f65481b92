"""The model that finds the stories in a long recording.

It is derived from Yang et al., "TruNet: Short Videos Generation from Long Videos via
Story-Preserving Truncation". `inference.StoryDetector` runs these steps:

1. `features` turns the streams of `inputs` into one row of features for each second.
2. `boundary_scores` runs the boundary aware network (BAN) on those rows.
3. `proposals` lists the intervals that may be stories.
4. The fast-forward LSTM (FF-LSTM) scores each proposal from its `proposal_features`.
5. `intervals` selects the best proposals that do not overlap.

For a video that is all story, `scenes` takes its proposals from the likely `partitions` instead,
and selects by the partitions that are likely once the FF-LSTM has judged them.

Second `t` lasts from time `t` to `t + 1`, so a recording of `n` seconds has `n + 1` possible
boundaries. An array of spans has shape (spans, 2), and holds starts and exclusive ends.
"""
