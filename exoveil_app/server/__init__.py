"""The web server around the pages: where it listens, and whom it lets through."""
