"""Each device's server, against a client that follows docs/device-protocol.md."""

import os
import socket
import struct
import subprocess
import zlib

import pytest
from device_processes import DEVICE, HEXAGON, needs_hexagon

HELLO, ALLOCATE, MAP, RELEASE, WRITE, READ, LOAD, RUN, CANCEL = range(9)
OK, BAD_MESSAGE, BAD_HANDLE, BAD_RANGE, BAD_COMMAND, UNSUPPORTED, EXHAUSTED = 0, *range(4, 10)
NONE, SENT, RETURNED = range(3)


def words(*numbers):
    return struct.pack(f"<{len(numbers)}Q", *numbers)


def negation(count, source=(0, 0), result=(1, 0), kernel=0, tasks=1, function=12):
    """The first kernel is Unary, and its function 12 negates."""
    operands = [source, result] + [(0xFFFFFFFF, 0)] * 8
    parameters = struct.pack("<qqB3xff", count, count, function, 0, 0)
    return (
        struct.pack("<II", kernel, tasks)
        + b"".join(struct.pack("<I4xq", *operand) for operand in operands)
        + parameters.ljust(496, b"\0")
    )


class Client:
    def __init__(self, command):
        self.socket, far = socket.socketpair()
        with far:
            self.process = subprocess.Popen(command, stdin=far, stdout=far)
        self.socket.settimeout(20)
        self.replies = self.socket.makefile("rb")
        self.sequence = 0

    def send(self, kind, body, descriptors=(), checksum=None):
        self.sequence += 1
        message = struct.pack("<4sIQQ", b"TRVD", kind, self.sequence, len(body)) + body
        message += struct.pack("<I", checksum or zlib.crc32(message))
        sent = socket.send_fds(self.socket, [message], descriptors) if descriptors else 0
        self.socket.sendall(message[sent:])

    def ask(self, kind, body, descriptors=()):
        self.send(kind, body, descriptors)
        header = self.replies.read(24)
        magic, status, sequence, size = struct.unpack("<4sIQQ", header)
        body = self.replies.read(size)
        assert (magic, sequence) == (b"TRVD", self.sequence)
        assert self.replies.read(4) == struct.pack("<I", zlib.crc32(header + body))
        return status, body

    def status(self, kind, body):
        return self.ask(kind, body)[0]

    def handle(self, kind, body, descriptors=()):
        status, body = self.ask(kind, body, descriptors)
        assert status == OK
        return struct.unpack("<Q", body)[0]

    def hello(self, instruction_set=b"", threads=2):
        """A wrong catalogue starts nothing, and the reply has the right one."""
        request = struct.Struct("<II16sQ")
        welcome = self.ask(HELLO, request.pack(1, 0, b"", 1))[1]
        assert welcome[8:] == bytes(32)
        _, catalogue = struct.unpack_from("<II", welcome)
        return self.status(HELLO, request.pack(1, catalogue, instruction_set, threads))

    def close(self):
        self.replies.close()
        self.socket.close()
        return self.process.wait(20)


def listing(sizes, *commands):
    return struct.pack("<II", len(sizes), len(commands)) + words(*sizes) + b"".join(commands)


@pytest.fixture(
    params=[[DEVICE], pytest.param(["qemu-hexagon", HEXAGON], marks=needs_hexagon)],
    ids=["device", "hexagon"],
)
def stranger(request):
    client = Client(request.param)
    yield client
    client.close()


@pytest.fixture
def client(stranger):
    """It must survive whatever the test sends."""
    assert stranger.hello() == OK
    yield stranger
    assert stranger.status(ALLOCATE, words(1)) == OK
    assert stranger.close() == 0


def test_the_hello_comes_first_and_once(stranger):
    assert stranger.status(ALLOCATE, words(8)) == BAD_MESSAGE
    assert stranger.hello(b"z80") == UNSUPPORTED
    assert stranger.hello(threads=0) == BAD_MESSAGE
    assert stranger.hello() == OK
    assert stranger.status(HELLO, bytes(32)) == BAD_MESSAGE


def test_a_wrong_checksum_ends_the_server(stranger):
    stranger.send(ALLOCATE, words(8), checksum=1)
    assert stranger.process.wait(20) in (0, 1)
    assert stranger.replies.read() == b""


def test_runs_a_list_on_sent_and_on_shared_bytes(client):
    file = os.memfd_create("test")
    os.ftruncate(file, 65536 + 16)
    shared = client.handle(MAP, words(65536, 16, 1), [file])
    own = client.handle(ALLOCATE, words(64))
    negate = client.handle(LOAD, listing([8, 8], negation(2)))
    x = struct.pack("<2f", 1, -2)
    status, reply = client.ask(RUN, words(negate, 1, own, 4, SENT, shared, 8, RETURNED) + x)
    assert status == OK
    assert reply[:8] == os.pread(file, 8, 65536 + 8) == struct.pack("<2f", -1, 2)
    thread, start, end = struct.unpack("<3Q", reply[8:])
    assert (thread, start <= end) == (0, True)
    client.send(CANCEL, b"")  # too late, and not answered
    assert client.ask(READ, words(own, 0, 12)) == (OK, bytes(4) + x)
    os.close(file)


def test_a_handle_is_good_for_one_object_of_one_kind(client):
    old = client.handle(ALLOCATE, words(8))
    assert client.status(RELEASE, words(old)) == OK
    new = client.handle(ALLOCATE, words(8))
    empty = client.handle(LOAD, listing([]))
    for wrong in [old, 0, new + 1000, 2**64 - 1]:
        assert client.status(RELEASE, words(wrong)) == BAD_HANDLE
    for wrong in [old, empty]:
        assert client.status(WRITE, words(wrong, 0, 1) + b"x") == BAD_HANDLE
    assert client.status(RUN, words(new, 0)) == BAD_HANDLE
    assert client.status(RUN, words(empty, 0)) == OK


def test_refuses_messages_that_make_no_sense(client):
    buffer = client.handle(ALLOCATE, words(8))
    for kind, body, status in [
        (99, bytes(10_000), BAD_MESSAGE),
        (ALLOCATE, b"", BAD_MESSAGE),
        (ALLOCATE, words(8, 8), BAD_MESSAGE),
        (ALLOCATE, words(2**62), EXHAUSTED),
        (MAP, words(0, 8, 0), UNSUPPORTED),
        (MAP, words(4096, 8, 0), BAD_MESSAGE),
        (READ, words(buffer, 1, 8), BAD_RANGE),
        (READ, words(buffer, 2**64 - 1, 2), BAD_RANGE),
        (READ, words(buffer, 2**32, 2), BAD_RANGE),
        (WRITE, words(buffer, 0, 8) + bytes(7), BAD_MESSAGE),
        (WRITE, words(buffer, 0, 9) + bytes(9), BAD_RANGE),
        (LOAD, struct.pack("<II", 1, 2**31), EXHAUSTED),
        (LOAD, listing([8, 8], negation(2))[:-1], BAD_MESSAGE),
    ]:
        assert client.status(kind, body) == status, (kind, body[:32])


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (negation(3), BAD_RANGE),
        (negation(2, result=(1, 4)), BAD_RANGE),
        (negation(1, result=(1, -4)), BAD_COMMAND),
        (negation(1, result=(1, 2)), BAD_RANGE),
        (negation(1, result=(1, 2**63 - 4)), BAD_COMMAND),
        (negation(1, result=(1, 2**32)), BAD_RANGE),
        (negation(2, result=(2, 0)), BAD_RANGE),
        (negation(2, result=(0xFFFFFFFF, 0)), BAD_COMMAND),
        (negation(2, kernel=1000), BAD_COMMAND),
        (negation(2, tasks=2), BAD_COMMAND),
        (negation(2, function=200), BAD_COMMAND),
        (negation(-2), BAD_COMMAND),
    ],
    ids=range(12),
)
def test_checks_each_command_as_its_list_arrives(client, command, status):
    assert client.ask(LOAD, listing([8, 8], negation(2), command)) == (status, words(1, 0, 0, 0))


def test_checks_what_a_run_binds(client):
    file = os.memfd_create("test")
    os.ftruncate(file, 16)
    assert client.ask(MAP, words(0, 17, 0), [file])[0] == UNSUPPORTED
    read_only = client.handle(MAP, words(0, 16, 0), [file])
    os.close(file)
    own = client.handle(ALLOCATE, words(16))
    negate = client.handle(LOAD, listing([8, 8], negation(2)))
    for result, status in [
        ((own, 8, NONE), OK),
        ((own, 12, NONE), BAD_RANGE),
        ((own, 2, NONE), BAD_RANGE),
        ((own, 0, 3), BAD_MESSAGE),
        ((own, 0, SENT), BAD_MESSAGE),
        ((read_only, 8, NONE), BAD_HANDLE),
        ((negate, 0, NONE), BAD_HANDLE),
    ]:
        assert client.status(RUN, words(negate, 0, read_only, 0, NONE, *result)) == status, result
