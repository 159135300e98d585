"""The demo, and the throw-away user folder that it shares with the self-test."""
