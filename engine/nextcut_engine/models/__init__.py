"""Rankers and segmenters. They take arrays and know nothing of files or the wire."""
