"""Pictures and video: converting a stimulus, and drawing."""
