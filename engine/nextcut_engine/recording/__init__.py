"""A long recording, be it a file or a timeline: what is seen, heard and said in it."""
