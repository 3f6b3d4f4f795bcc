"""The header that records children where the ICD loader has no layers, and its host side."""
