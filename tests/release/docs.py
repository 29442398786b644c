"""Runs each page's `shoal` commands in order, on made-up files of the names that they read."""

import json
import random
import re
import struct
import subprocess
import sys
from pathlib import Path

TEXTS = ["station", "city"]
TIMES = ["time", "at"]
NUMBERS = ["x", "y", "amount", "o3", "no2", "so2"]
OUTPUT = re.compile(r"(?:>|--labels|--results) *(\S+)")


def sample_rows():
    random.seed(1)
    for row in range(1500):
        group = row % 3
        yield {**dict.fromkeys(TEXTS, f"place {group}"), **dict.fromkeys(TIMES, f"2026-01-01T00:{row // 60:02}:{row % 60:02}Z"),
               **{name: round(random.gauss(20 + 15 * group, 1), 2) for name in NUMBERS}}


def write_input(path):
    rows = list(sample_rows())
    if path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif path.suffix == ".npy":
        header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': ({len(rows)}, 2), }}".ljust(117) + "\n"
        path.write_bytes(b"\x93NUMPY\x01\x00v\x00" + header.encode() + b"".join(struct.pack("<2d", row["x"], row["y"]) for row in rows))
    else:
        path.write_text("".join(",".join(map(str, line)) + "\n" for line in [rows[0], *(row.values() for row in rows)]))


def commands(page):
    for block in re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.S | re.M):
        for line in block.replace("\\\n", " ").splitlines():
            line = re.sub(r" +#.*| *&$", "", line.replace("build/shoal ", "shoal "))
            if re.search(r"(^|\| )shoal ", line):
                yield line


def runnable(line):
    # A command that would reach a server, or listen beyond loopback, has only its options checked.
    if re.search(r"shoal (site|coordinator|watch) |://|--broker|--publish|--serve-", line):
        return "shoal " + line.split("shoal ")[-1].split(" > ")[0] + " --help"
    line = re.sub(r"--serve \S+", "--serve 0", line).replace("tail -f", "cat")
    return line.replace("shoal ", "timeout --preserve-status 2 shoal ") if "--follow" in line else line


def broken_links(page):
    return [link for link in re.findall(r"\]\(([^)#:]+)[^):]*\)", page.read_text()) if not (page.parent / link).exists()]


def main():
    source = Path(sys.argv[1])
    failures, ran = [], 0
    for page in [source / "README.md", *sorted(source.glob("docs/*.md"))]:
        folder = Path(page.stem)
        folder.mkdir()
        failures += [f"{page.name}: no such link: {link}" for link in broken_links(page)]
        for line in commands(page):
            for name in set(re.findall(r"(?<= )[\w*-]+\.(?:csv|jsonl|npy)\b", line)) - set(OUTPUT.findall(line)):
                for path in {folder / name.replace("*", part) for part in "ab"}:
                    if not path.exists():
                        write_input(path)
            done = subprocess.run(["bash", "-o", "pipefail", "-c", runnable(line)], cwd=folder, capture_output=True, text=True, timeout=120)
            ran += 1
            if done.returncode:
                failures.append(f"{page.name}: {line}\n{done.stderr}")
    print(f"docs: ran {ran} commands", *failures, sep="\n")
    return bool(failures) or ran == 0


sys.exit(main())
