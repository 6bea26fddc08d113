"""One file a page, each with a `show()`. The tabs of a page are the files that begin with its name."""
