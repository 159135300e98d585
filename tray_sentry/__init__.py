"""Notices when a Claude Code session starts in the wrong folder, and moves it to its project."""

__version__ = "1.2.0"
