"""Training and scoring TCC."""
