"""Finding private text by its look, and taking it out. This is a guess: the safe export is `views/outline.py`."""
