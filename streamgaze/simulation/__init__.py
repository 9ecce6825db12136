"""A seeded simulator of viewers, for the demo, rehearsals and tests."""
