"""One venue a file: each module is named after its `kind` and declares `VENUE`."""
