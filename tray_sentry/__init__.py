"""Gives each Claude Code session its project's memory, and tells you when one lacks something."""

__version__ = "1.2.0"
