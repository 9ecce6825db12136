"""The synchronous core: inputs in, messages out, with no socket and no clock."""
