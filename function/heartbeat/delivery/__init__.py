"""Adapters that carry messages out."""
