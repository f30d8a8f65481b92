"""What is stored for the user: review choices, corrections, settings and trained models."""
