"""The doctor: checks of the real installation, and a self-test on made-up data."""
