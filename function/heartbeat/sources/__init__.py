"""Adapters that read mail and calendars."""
