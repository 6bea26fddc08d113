"""Runs as pictures. Python decides what is shown, and the scripts in `web/` draw it, in the app and in an export."""
