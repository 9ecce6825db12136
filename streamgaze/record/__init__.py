"""Recordings of live sessions: the pipeline's inputs, in an MCAP file."""
