"""The tissue lab's scoreboard: ways of checking an analyst, on hundreds of slides whose truth is known."""
