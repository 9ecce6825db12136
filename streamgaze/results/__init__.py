"""Offline analysis and the tables that it writes."""
