"""Per viewer: clean the samples, label them, and assemble events."""
