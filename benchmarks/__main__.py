"""`python -m benchmarks [NAME...]`, with KNN_TUI_TEST_DATA naming the real data sets."""

import subprocess
import sys
from importlib import import_module

from benchmarks.common import machine

NAMES = [
    "search",
    "graph",
    "doors",
    "loading",
    "tables",
    "sweep",
    "audit",
    "map",
    "commands",
    "pages",
    "app",
    "kinds",
    "scale",
]

if len(sys.argv) == 2:
    import_module(f"benchmarks.{sys.argv[1]}").main()
else:
    print(machine())
    for name in sys.argv[1:] or NAMES:  # each in a fresh process
        print(f"\n## {name}", flush=True)
        subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)
