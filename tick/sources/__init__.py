"""One typed client per upstream, over one transport."""
