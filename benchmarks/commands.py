"""How long the short commands take, as the median of several runs.

python -m benchmarks.commands
"""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.updates import KG

_RUNS = 3


def seconds(*arguments: object) -> float:
    start = time.perf_counter()
    subprocess.run([KG, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    examples = Path(__file__).parent.parent / "examples"
    with tempfile.TemporaryDirectory() as scratch:
        graph = f"{scratch}/0"
        commands = {
            "kg build examples/": lambda i: ["build", examples, "-o", f"{scratch}/{i}"],
            "kg build examples/, unchanged": lambda i: ["build", examples, "-o", graph],
            "kg extract": lambda i: ["extract", "Marie Curie was born in Warsaw."],
            "kg query, repeated": lambda i: [
                "query",
                graph,
                "MATCH (a)-[:SPOUSE]->(b) RETURN a.name, b.name",
            ],
            "kg export --format turtle": lambda i: [
                "export",
                graph,
                "--format",
                "turtle",
                "-o",
                f"{scratch}/{i}.ttl",
            ],
            "kg info": lambda i: ["info", graph],
            "kg --help": lambda i: ["--help"],
        }
        for name, arguments in commands.items():
            print(f"{name:<32} {statistics.median(seconds(*arguments(i)) for i in range(_RUNS)):5.2f} s")


if __name__ == "__main__":
    main()
