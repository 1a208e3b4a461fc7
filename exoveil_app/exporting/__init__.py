"""The files that leave ExoVeil, and the labels that come back."""
