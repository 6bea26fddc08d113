"""The first lesson: an analyst reads a slide, and a verifier checks the report."""
