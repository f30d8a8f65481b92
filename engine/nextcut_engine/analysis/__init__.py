"""What the engine measures in a file, in two cached tiers."""
