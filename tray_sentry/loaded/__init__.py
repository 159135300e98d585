"""What a session was meant to have, less what its transcript says that it got. It does not imitate the loader."""
