"""The conference demo's two servers: the presenter's screen, and the audience's phones."""
