"""One tool a file: each module is named after its tool and declares `TOOL`."""
