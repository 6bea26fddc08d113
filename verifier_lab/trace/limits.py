"""How much the reader takes on. Past a size or depth limit it raises `BadInput` and names the limit."""

MAX_TRACE_BYTES = 2 * 10**9  # with its subagent files; also ends a pipe that never does
MAX_LINE_BYTES = 64 * 10**6  # a line is held whole, and one with an image in it runs to a few MB
MAX_LANE_DEPTH = 100  # real subagents nest a few deep, and views draw them by recursion

MAX_JSON_DEPTH = 64  # anything deeper inside one line is replaced by "…", so that it is safe to print
MAX_PROBLEMS = 1000  # further unreadable lines are counted, not listed
MAX_LINES_BEFORE_A_MESSAGE = 100_000  # this many unreadable lines and no message: it is some other kind of file
MAX_UNPACKED_BYTES = 500_000_000  # a zip is unpacked in memory
MAX_ZIPPED_FILES = 5_000
