"""The homework: reading what a class hands in, marking it by a rubric, and writing the gradebook."""
