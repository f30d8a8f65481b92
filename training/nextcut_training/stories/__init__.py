"""Training and scoring TruNet."""
