"""The marking page, which only the instructor's own computer can reach."""
