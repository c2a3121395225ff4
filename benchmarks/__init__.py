"""Measures hotloupe beside its peers."""
