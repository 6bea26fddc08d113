"""The homework: reading what a class hands in, marking it by a rubric, and sending the marks to the course site."""
