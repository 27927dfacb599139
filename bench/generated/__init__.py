"""Seeded, made-up input: mail, calendars and notes."""
