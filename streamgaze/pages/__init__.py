"""The dashboard and the participant's player: plain ES modules, served as they are."""
