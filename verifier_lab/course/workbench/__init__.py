"""The workbench: levels that a student plays in one HTML page, with the package's own Python running in the browser.

`page.py` puts the page together, `web/` draws it, and `playing/` answers it from a worker.
"""

PAGE_NAME = "workbench.html"  # in the app, and on a static site
