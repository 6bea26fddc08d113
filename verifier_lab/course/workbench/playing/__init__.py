"""The part of the workbench that runs in the browser's worker. It runs in CPython too, where it is tested."""
