"""The work of the rows in `daemon.schedule`."""
