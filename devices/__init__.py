"""Sources of gaze. These import the core, never the reverse."""
