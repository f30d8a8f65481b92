"""Runs each network and the hardware decoder on the GPU and on the CPU, for `doctor --gpu`."""
