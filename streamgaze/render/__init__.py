"""Videos of a stimulus with the audience's gaze drawn on it."""
