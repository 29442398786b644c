"""Private services on loopback: RabbitMQ, Redis, and a proxy whose connections can be cut."""

import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LOOPBACK = "127.0.0.1"
PATIENCE = float(os.environ.get("PATIENCE", 90))  # seconds before a wait counts as a failure


def free_ports(count: int) -> list[int]:
    """Ports below the range that outgoing connections draw from, so none is taken while its service is down."""
    ports: list[int] = []
    while len(ports) < count:
        port = 20000 + int.from_bytes(os.urandom(2), "big") % 12000
        with suppress(OSError), socket.create_server((LOOPBACK, port)):
            ports += [port] * (port not in ports)
    return ports


def wait_until(condition: Callable[[], object], what: str, seconds: float = PATIENCE) -> None:
    end = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > end:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.03)


class Service:
    def __init__(self, folder: Path, port: int, command: list[object]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.port, self.command = folder, port, [str(word) for word in command]
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        with open(self.folder / "output", "ab") as output:
            self.process = subprocess.Popen(self.command, stdout=output, stderr=output, start_new_session=True)

    def listens(self) -> bool:
        if self.process is None or self.process.poll() is not None:
            raise RuntimeError(f"{self.command[0]} has ended: {(self.folder / 'output').read_text()[-2000:]}")
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self.port)) == 0

    def wait(self) -> None:
        wait_until(self.listens, self.command[0], 180)

    def kill(self) -> None:
        if self.process is not None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None


class Broker(Service):
    def __init__(self, folder: Path, settings: str = "") -> None:
        ports = free_ports(3)
        super().__init__(folder, ports[0], [ROOT / "scripts" / "broker", folder, *ports])
        (folder / "more.conf").write_text(settings)
        self.url = f"amqp://{LOOPBACK}:{self.port}"

    def kill(self) -> None:
        """The server's script gives Erlang a process group of its own."""
        record = self.folder / "broker.pid"
        if self.process is not None and self.process.poll() is None:
            wait_until(lambda: record.exists() and record.read_text(), "the broker's process id")
            with suppress(ProcessLookupError):
                os.kill(int(record.read_text()), signal.SIGKILL)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(10)
        super().kill()
        record.unlink(missing_ok=True)


class Redis(Service):
    def __init__(self, folder: Path, *settings: str) -> None:
        (port,) = free_ports(1)
        command: list[object] = ["redis-server", "--bind", LOOPBACK, "--port", port, "--dir", folder, *settings]
        super().__init__(folder, port, command)
        self.url = f"redis://{LOOPBACK}:{port}"

    def ask(self, *words: str) -> str:
        command = ["redis-cli", "-h", LOOPBACK, "-p", str(self.port), *words]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


class Proxy:
    """Forwards to a port on loopback, and counts the bytes in both directions."""

    def __init__(self, target: int) -> None:
        self.target = target
        self.listener = socket.create_server((LOOPBACK, 0), backlog=256)
        self.port: int = self.listener.getsockname()[1]
        self.url = f"amqp://{LOOPBACK}:{self.port}"
        self.bytes = 0
        self.refuses_until = 0.0
        self.pairs: list[tuple[socket.socket, socket.socket]] = []
        self.stranded: set[socket.socket] = set()
        self.opened: list[socket.socket] = []
        self.lock = threading.Lock()
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                server = socket.socket()
                if time.monotonic() < self.refuses_until or server.connect_ex((LOOPBACK, self.target)):
                    client.close()
                    server.close()
                    continue
                with self.lock:
                    self.pairs.append((client, server))
                    self.opened += [client, server]
                for ends in ((client, server), (server, client)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self.pump, args=ends, daemon=True).start()

    def pump(self, source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while data := source.recv(1 << 16):
                with self.lock:
                    self.bytes += len(data)
                if source not in self.stranded:
                    sink.sendall(data)
        if source not in self.stranded:
            with suppress(OSError):
                sink.shutdown(socket.SHUT_RDWR)

    def cut(self, seconds: float = 0) -> None:
        """Resets every connection, and refuses new ones for a while."""
        self.refuses_until = time.monotonic() + seconds
        with self.lock:
            pairs, self.pairs = self.pairs, []
        for pair in pairs:
            for end in pair:
                with suppress(OSError):
                    end.shutdown(socket.SHUT_RDWR)

    def strand(self) -> None:
        """Drops all further bytes of the present connections, and tells neither end."""
        with self.lock:
            self.stranded.update(end for pair in self.pairs for end in pair)

    def close(self) -> None:
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        self.cut()
        for end in self.opened:
            end.close()
