"""Times the chat chain under a JSON Schema mask, mask and accept included, beside the floor.

    masked_step.py PROGRAM [--schemas N] [--seed S]

PROGRAM is bench_masked_step. It walks the valid instances of a sample of MaskBench.
"""

import argparse
import pathlib
import random
import re
import sys

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[2] / "tests" / "peers" / "schema"))
import corpus  # noqa: E402


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--schemas", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    groups = [group for group in corpus.read("maskbench") if group["tests"]]
    groups = random.Random(options.seed).sample(groups, min(options.schemas, len(groups)))
    jobs = [{"schema": group["source"], "texts": corpus.tokens_of(test for test in group["tests"] if test["valid"])}
            for group in groups]
    reports = [report for report in corpus.run(options.program, jobs) if report]
    steps, cold, warm, floor = map(sum, zip(*(text for report in reports for text in report)))

    cpu = re.search(r"model name\s*: (.*)", pathlib.Path("/proc/cpuinfo").read_text())
    print(f"{cpu[1] if cpu else 'unknown CPU'}; {len(reports)} of {len(groups)} schemas, {steps} steps")
    for name, total in (("new grammar", cold), ("used grammar", warm), ("floor", floor)):
        print(f"{name:14}{total / steps / 1000:8.1f} us{total / floor:8.2f} x floor")


if __name__ == "__main__":
    main()
