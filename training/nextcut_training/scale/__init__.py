"""The shot-scale head, taught by SigLIP."""
