"""The wallet checks and their thresholds. They are pure, and read no chain or source."""
