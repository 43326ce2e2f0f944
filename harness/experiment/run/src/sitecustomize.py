"""Notes the bases of each exception class when Python exits, so that `raises` covers subclasses."""

import atexit
import os
import sys

FOLDER = os.path.dirname(__file__)


def note_the_classes() -> None:
    classes = [BaseException]
    for known in classes:
        classes += type.__subclasses__(known)
    rows = (" ".join(base.__name__ for base in known.__mro__) for known in classes)
    try:
        with open(os.path.join(FOLDER, "ancestry"), "a") as file:
            file.write("\n".join(rows) + "\n")
    except OSError:
        pass  # Exact names still count.


atexit.register(note_the_classes)

# The installation's own module of this name must still run.
sys.path[:] = [folder for folder in sys.path if folder != FOLDER]
this = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError:
    sys.modules[__name__] = this
