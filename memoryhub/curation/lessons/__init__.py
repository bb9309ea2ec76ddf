"""Comparing what several people's agents have learned, and passing it on."""
