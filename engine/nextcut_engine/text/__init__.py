"""What is said: timed words, from subtitles or speech, and the sentences that they make."""
