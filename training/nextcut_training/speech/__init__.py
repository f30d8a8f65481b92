"""Fits the heads that read fillers and speech sounds off the states of Whisper's encoder."""
