"""The conference demo: its stars, what the detector makes of them, and the room's game.

Nothing here opens the user's database. Guests and votes live in memory, until the next reset.
"""
