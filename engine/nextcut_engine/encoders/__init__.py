"""Wrappers for the pretrained networks. Each loads its weights, and torch, on first use."""

import os

# ONNX Runtime, which runs the voice detector, and the Hugging Face hub send telemetry by default.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# Below this share of Apple's GPU, torch takes memory a gigabyte at a time, which would use up the
# limit. It is read when the GPU is first used.
os.environ.setdefault("PYTORCH_MPS_LOW_WATERMARK_RATIO", "0.001")
