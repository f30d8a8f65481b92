"""Finds the stories in a recording: runs TruNet on it, then snaps each boundary to a frame.

`pipeline.find_stories` runs these steps:

1. `validation` refuses a request that cannot be met.
2. `loading` gathers the recording's `inputs`, without its `dead_air`, as TruNet's streams.
3. TruNet finds the stories. If the request has a length, `shorts` finds passages of that length.
4. `query` reranks them, if the request has a text query.
5. `cut_windows` finds where each boundary may be cut, and `snapping` picks the frame.
6. `titles` names the stories, and `results` adds the `outline` that the review page draws.

While a recording is transcribed, `early` has steps 2 to 6 run on the words so far.

There are two clocks. Recording time is what the user sees. Stream time is what TruNet sees, and
skips the dead air. `StoryInputs` converts between them.
"""
