"""MQTT, which carries trackers and results between computers."""
