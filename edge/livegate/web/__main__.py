"""The pages' process, which `process.py` starts."""

import os

# Before anything is imported, and before any thread is made: the door's decisions come first.
os.nice(10)

from livegate.web.server import serve_for_parent  # noqa: E402

serve_for_parent()
