"""Training speed and memory of the default settings, beside another trainer timed in the same run.

    python scripts/benchmarks/training_speed.py CORPUS --peer "COMMAND"

COMMAND trains the peer, and prints its five-event chains a second on its last line.
Exits with 1 if shem falls short of its targets.
"""

import json
import resource
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

TARGET_RATIO = {"bfloat16": 60, "float32": 30}
MEMORY_LIMIT_GB = 3


def last_line(command: list[str]) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()[-1]


def main(corpus: Path, peer: str | None = None, seconds: int = 120, precision: str = "auto") -> None:
    with TemporaryDirectory() as scratch:
        config = Path(scratch, "settings.json")
        config.write_text(json.dumps({"precision": precision}))
        options = ["-o", f"{scratch}/model", "--max-time", str(seconds), "--config", str(config), "--json"]
        report = json.loads(last_line([sys.executable, "-m", "shem", "train", str(corpus), *options]))
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    gigabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * bytes_per_unit / 1e9
    print(f"shem: {report['chains_per_second']:,.0f} chains/s in {report['precision']}, {gigabytes:.2f} GB")
    passed = gigabytes < MEMORY_LIMIT_GB
    if peer:
        peer_speed = float(last_line(shlex.split(peer)))
        ratio, target = report["chains_per_second"] / peer_speed, TARGET_RATIO[report["precision"]]
        print(f"peer: {peer_speed:,.1f} chains/s; shem is {ratio:,.0f} times as fast (target {target})")
        passed &= ratio >= target
    raise typer.Exit(0 if passed else 1)


if __name__ == "__main__":
    typer.run(main)
