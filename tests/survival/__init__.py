"""Ticks that overlap, fail and die, and what must hold all the same."""
