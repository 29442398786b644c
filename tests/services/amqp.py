"""Just enough AMQP 0-9-1 to play a sensor, and to look into a queue."""

import socket
import struct

from services import LOOPBACK

METHOD, HEADER, BODY = 1, 2, 3
CONNECTION, CHANNEL, QUEUE, BASIC, CONFIRM = 10, 20, 50, 60, 85
FRAME_BYTES = 1 << 17
HAS_DELIVERY_MODE, HAS_MESSAGE_ID = 0x1000, 0x80


def short(text: str) -> bytes:
    return bytes([len(text.encode())]) + text.encode()


def long(data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + data


class Closed(Exception):
    """The broker closed the channel or the connection."""


class Client:
    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection((LOOPBACK, port), timeout=60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = self.socket.makefile("rb")
        self.published = 0
        self.socket.sendall(b"AMQP\0\0\x09\x01")
        self.frame()
        self.call(0, CONNECTION, 11, long(b"") + short("PLAIN") + long(b"\0guest\0guest") + short("en_US"))
        self.socket.sendall(self.method(0, CONNECTION, 31, struct.pack(">HIH", 1, FRAME_BYTES, 0)))
        self.call(0, CONNECTION, 40, short("/") + b"\0\0")
        self.call(1, CHANNEL, 10, b"\0")
        self.call(1, CONFIRM, 10, b"\0")

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.stream.close()
        self.socket.close()

    @staticmethod
    def framed(kind: int, channel: int, payload: bytes) -> bytes:
        return struct.pack(">BH", kind, channel) + long(payload) + b"\xce"

    def method(self, channel: int, group: int, number: int, arguments: bytes) -> bytes:
        return self.framed(METHOD, channel, struct.pack(">HH", group, number) + arguments)

    def frame(self) -> bytes:
        kind, _, size = struct.unpack(">BHI", self.stream.read(7))
        payload = self.stream.read(size + 1)[:-1]
        if kind == METHOD and struct.unpack(">HH", payload[:4]) in ((CONNECTION, 50), (CHANNEL, 40)):
            raise Closed(payload[7:-4].decode())
        return payload

    def call(self, channel: int, group: int, number: int, arguments: bytes) -> bytes:
        self.socket.sendall(self.method(channel, group, number, arguments))
        return self.frame()

    def declare(self, queue: str, passive: bool = False) -> tuple[int, int]:
        """Makes a quorum queue, or only looks. Gives its ready messages and its consumers."""
        table = long(short("x-queue-type") + b"S" + long(b"quorum"))
        reply = self.call(1, QUEUE, 10, b"\0\0" + short(queue) + bytes([2 | passive]) + table)
        messages, consumers = struct.unpack(">II", reply[-8:])
        return messages, consumers

    def publish(self, queue: str, bodies: list[bytes]) -> None:
        """Returns when the broker has confirmed them all."""
        frames = []
        for body in bodies:
            frames.append(self.method(1, BASIC, 40, b"\0\0" + short("") + short(queue) + b"\0"))
            frames.append(self.framed(HEADER, 1, struct.pack(">HHQHB", BASIC, 0, len(body), HAS_DELIVERY_MODE, 2)))
            step = FRAME_BYTES - 8
            frames += [self.framed(BODY, 1, body[at : at + step]) for at in range(0, len(body), step)]
        self.socket.sendall(b"".join(frames))
        waiting = set(range(self.published + 1, self.published + len(bodies) + 1))
        self.published += len(bodies)
        while waiting:
            tag, multiple = struct.unpack(">QB", self.frame()[4:])
            waiting = {each for each in waiting if each > tag} if multiple else waiting - {tag}

    def drain(self, queue: str) -> list[tuple[str, bytes]]:
        """Takes every message, with its id."""
        messages = []
        while self.call(1, BASIC, 70, b"\0\0" + short(queue) + b"\1")[3] == 71:
            header = self.frame()
            size, flags = struct.unpack(">QH", header[4:14])
            body = b""
            while len(body) < size:
                body += self.frame()
            # Shoal sets no property after the id, and the delivery mode 2 stands just before it.
            messages.append((header[header.rindex(b"\2") + 2 :].decode() if flags & HAS_MESSAGE_ID else "", body))
        return messages
