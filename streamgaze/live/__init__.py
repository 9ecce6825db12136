"""The asynchronous runner, which drives the core from sources and feeds its clients."""
