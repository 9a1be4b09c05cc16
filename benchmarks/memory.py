"""Sample the resident memory of `praxeme record` once a second. Linux only.

python benchmarks/memory.py [--episodes 100000]
"""

import argparse
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=100_000)
    episodes = parser.parse_args().episodes
    samples = []
    with TemporaryDirectory() as directory:
        arguments = ["record", "--episodes", str(episodes), "--out", f"{directory}/episodes.csv"]
        with subprocess.Popen([sys.executable, "-m", "praxeme", *arguments]) as process:
            while process.poll() is None:
                status = Path(f"/proc/{process.pid}/status").read_text()
                samples += [int(size) / 1024 for size in re.findall(r"VmRSS:\s*(\d+)", status)]
                time.sleep(1)
    for fraction in (0.02, 0.1, 0.5, 1):
        peak_megabytes = max(samples[: int(fraction * len(samples)) + 1])
        print(f"Peak in the first {fraction:.0%} of the time: {peak_megabytes:.1f} MB")


if __name__ == "__main__":
    main()
