"""Stands between a device and its host, and spoils a reply whenever a file holds an order to.

The device reads this process's own input, so descriptors still reach it.
"""

import os
import random
import struct
import subprocess
import sys
import zlib

HEADER = struct.Struct("<IIQQ")


def sealed(code, sequence, body):
    message = HEADER.pack(0x44565254, code, sequence, len(body)) + body
    return message + struct.pack("<I", zlib.crc32(message))


def spoil(reply, seed):
    dice = random.Random(seed)
    _, code, sequence, _ = HEADER.unpack_from(reply)
    body = reply[HEADER.size : -4]
    place = dice.randrange(len(reply))
    flipped = bytes([reply[place] ^ 1 << dice.randrange(8)])
    return dice.choice(
        [
            reply[:place] + flipped + reply[place + 1 :],
            reply[:place],
            reply[:place] + flipped + reply[place:],
            dice.randbytes(len(reply) + place),
            # These have the right checksum.
            sealed(code, sequence + dice.choice([-1, 1]), body),
            sealed(code, sequence, body + dice.randbytes(1 + place)),
            sealed(dice.randrange(2, 12), sequence, dice.randbytes(32)),
        ]
    )


def main(device, order):
    replies = subprocess.Popen([device], stdout=subprocess.PIPE).stdout
    while header := replies.read(HEADER.size):
        reply = header + replies.read(HEADER.unpack(header)[3] + 4)
        if os.path.exists(order):  # noqa: PTH110 - importing pathlib doubles the time to start
            with open(order) as file:  # noqa: PTH123
                reply = spoil(reply, file.read())
            os.remove(order)  # noqa: PTH107
        sys.stdout.buffer.write(reply)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
