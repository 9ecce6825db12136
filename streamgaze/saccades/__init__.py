"""Merge each viewer's saccades, and cluster them across viewers."""
