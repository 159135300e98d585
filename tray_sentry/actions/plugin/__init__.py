"""Answering the questions of our plugin for Claude Code."""
