"""The checks that `audit.survey` runs. Each takes the facts of one profile, and yields findings."""
