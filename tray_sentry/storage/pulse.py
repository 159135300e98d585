"""Signs that this process is getting on with its work, which tell a slow disk or a large store from a disk that hangs.

A loop that can last long calls `beat` in each round.
"""

_beats = 0


def beat() -> None:
    global _beats
    _beats += 1


class Silence:
    """Counts looks, and not seconds, since those can go on while the process is paused or the machine sleeps."""

    def __init__(self) -> None:
        self._seen = _beats
        self._looks = 0

    def look(self) -> int:
        """Gives the number of looks in a row, with this one, that have found no new beat."""
        if self._seen == _beats:
            self._looks += 1
        else:
            self._seen = _beats
            self._looks = 0
        return self._looks
