"""The beat network. `inputs` describes what it takes, and does not need PyTorch."""
