"""Start the playground: `python3 scripts/start.py [options of backprop-playground]`.

Needs only Python 3.11 or newer. The first start makes .venv and installs into it.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from scripts.environment import hand_over, prepare, program

if __name__ == "__main__":
    prepare()
    hand_over(program("backprop-playground"), *sys.argv[1:])
