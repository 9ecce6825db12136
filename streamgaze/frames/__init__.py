"""Across viewers: how far gaze is dispersed in each video frame."""
