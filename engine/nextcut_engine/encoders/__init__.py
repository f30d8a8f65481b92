"""Pretrained networks. Each loads, and imports torch, on first use."""

import os

# ONNX Runtime, which runs the voice detector, reports to its makers unless it is told not to.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
