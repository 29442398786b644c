"""How soon the dashboard shows a picture, and what its viewers cost a job."""

import re
import selectors
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from harness import ROOT, Bench, bench, best_by_turns, run, table

VIEWERS = 20
SITES = 6
JOBS = ["cluster", "cluster --method kmeans -k 10", "stats --stats mean,p99"]
HANDSHAKE = (
    b"GET /ws HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: c2hvYWxzaG9hbHNob2FsIQ==\r\n\r\n"
)


@contextmanager
def serving(*command: object) -> Iterator[str]:
    """Gives the address of a run, and afterwards waits for the run to succeed."""
    words = [str(word) for word in (*command, "--quiet", "--serve", 0)]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as job:
        said = job.stderr.readline() if job.stderr else ""
        address = re.search(r"http\S+", said)
        if not address:
            raise RuntimeError(said)
        try:
            yield address[0]
        finally:
            if "--follow" in words:
                job.terminate()
    if job.returncode:
        raise RuntimeError(f"{words} ended with status {job.returncode}")


def drain(viewers: list[socket.socket]) -> None:
    """Reads all that the server sends, until it has closed every connection."""
    room = bytearray(1 << 20)
    with selectors.DefaultSelector() as waiting:
        for viewer in viewers:
            waiting.register(viewer, selectors.EVENT_READ, viewer)
        while waiting.get_map():
            for key, _ in waiting.select():
                if not key.data.recv_into(room):
                    waiting.unregister(key.data)


def connect(address: str, stalled: bool) -> socket.socket:
    viewer = socket.socket()
    if stalled:
        viewer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    viewer.connect(("127.0.0.1", urlsplit(address).port))
    viewer.sendall(HANDSHAKE)
    return viewer


def watched_run(command: list[object], count: int) -> None:
    """The first viewer never reads."""
    with ExitStack() as stack, serving(*command) as address:
        viewers = [stack.enter_context(connect(address, i == 0)) for i in range(count)]
        drain(viewers[1:])


def speed_row(setup: Bench, job: str, files: list[Path]) -> list[object]:
    command: list[object] = [setup.shoal, *job.split(), *files]
    alone, unwatched, watched = best_by_turns(
        [lambda: run(*command), lambda: watched_run(command, 0), lambda: watched_run(command, VIEWERS)], rounds=9)
    return [f"`{job}`", f"{alone:.2f}", f"{alone / unwatched:.0%}", f"{alone / watched:.0%}"]


def picture_row(setup: Bench, job: str, file: Path) -> list[object]:
    with serving(setup.shoal, *job.split(), file, "--sites", 3, "--follow") as address:
        time.sleep(2)
        visits = [float(line) for line in run("node", ROOT / "web" / "first-picture.js", address).split()]
    return [f"`{job}`", f"{statistics.median(visits):.0f}", f"{max(visits):.0f}"]


def generate(setup: Bench, name: str, rows: int) -> Path:
    path = setup.folder / name
    options = f"--rows {rows} --clusters 10 --dimensions 8 --seed {setup.seed}".split()
    with path.open("w") as file:
        subprocess.run([setup.shoal, "generate", "blobs", *options], stdout=file, check=True)
    return path


def main() -> None:
    with bench(__doc__) as setup:
        small = generate(setup, "small.csv", 50_000)
        table(
            "Dashboard: from opening the page to the first picture, in headless Chromium",
            ["job", "median of 5 visits, ms", "slowest, ms"],
            (picture_row(setup, job, small) for job in ("cluster", "stats", "sample --size 100")),
        )
        rows = int(3_000_000 * setup.size)
        large = generate(setup, "large.csv", rows)
        files = [setup.folder / f"site-{site}.csv" for site in range(SITES)]
        for file in files:
            file.symlink_to(large)
        table(
            f"Dashboard: speed kept, on {SITES * rows:,} rows of 8 columns, with viewers on the same machine",
            ["job", "seconds without `--serve`", "nobody watching", f"{VIEWERS} viewers, one stalled"],
            (speed_row(setup, job, files) for job in JOBS),
        )


if __name__ == "__main__":
    main()
