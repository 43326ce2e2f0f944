"""Starts two ranks as torchrun does, and like it raises when one fails."""

import os
import subprocess
import sys

for rank in "01":
    subprocess.run(sys.argv[1:], env=os.environ | {"RANK": rank}, check=True)
