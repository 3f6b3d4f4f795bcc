"""Frozen, validated descriptions of scenarios and devices."""
