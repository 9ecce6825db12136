"""The one family of errors that users are meant to read."""


class StreamgazeError(Exception):
    """Something the user can put right. The message names the cause and the remedy."""


class SettingsError(StreamgazeError, ValueError):
    """A setting or an argument is misspelt, missing or out of range."""


class SourceError(StreamgazeError, ValueError):
    """A file or a device cannot be read."""


class NotARecordingError(SourceError):
    """A file holds no gaze at all, so in a folder it is skipped rather than refused."""


class FeedError(StreamgazeError, ConnectionError):
    """The feed cannot be reached, or broke off."""


class OutputError(StreamgazeError, OSError):
    """Results cannot be written."""
