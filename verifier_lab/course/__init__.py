"""Running a class: its votes, its visitors and its homework. The lessons need none of this."""
