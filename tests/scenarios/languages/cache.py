"""Writes a cache in the home, and reports a failure as its argument says."""

import pathlib
import sys

if "terse" in sys.argv:
    sys.tracebacklimit = 0

try:
    (pathlib.Path.home() / "cache").write_text("")
except OSError as error:
    if sys.argv[1] == "careful":
        sys.exit(f"cannot write the cache: {error.strerror}")
    if sys.argv[1] == "quotes-it":
        sys.exit(f"{type(error).__name__}: {error}")
    if sys.argv[1] == "chains-it":
        raise RuntimeError(f"setup failed\nreason: {error.strerror}") from error
    if sys.argv[1] == "hides-it":
        raise RuntimeError("setup failed") from None
    raise
