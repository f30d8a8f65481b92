"""Pretrained networks. Each loads, and imports torch, on first use."""
