"""Each rank writes a file of its own. If it cannot, rank 0 crashes and any other says why."""

import os
import sys
from pathlib import Path

rank, ranks = os.environ["RANK"], os.environ["WORLD_SIZE"]
try:
    Path(f"rank{rank}.txt").write_text(f"{rank} of {ranks}\n")
except OSError as error:
    if rank == "0":
        raise
    sys.exit(f"error: {error}")
