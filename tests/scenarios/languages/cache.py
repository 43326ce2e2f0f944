"""Writes a cache in the home, and reports a failure as its argument says."""

import pathlib
import sys

try:
    (pathlib.Path.home() / "cache").write_text("")
except OSError as error:
    if sys.argv[1] == "careful":
        sys.exit(f"cannot write the cache: {error.strerror}")
    if sys.argv[1] == "hides-it":
        raise RuntimeError("setup failed") from None
    raise
