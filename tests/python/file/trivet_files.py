"""A second reader and writer of .trivet files, which follows docs/file-format.md."""

import json
import re
import struct
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from ml_dtypes import bfloat16
from xxhash import xxh3_64_intdigest as checksum

ROOT = Path(__file__).parents[3]
SCHEMA = ROOT / "src/program/file/schema.fbs"
MAGIC = b"\x89TRIVET\n"
HEADER = struct.Struct("<8sI12x5Q")
DTYPES = ["f4", "f8", "f2", bfloat16, "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?"]


def round_up(number, step):
    return -(-number // step) * step


def flatc(content, suffix, result, *options):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "structure" + suffix)
        source.write_bytes(content)
        files = ["--", source] if suffix == ".bin" else [source]
        subprocess.run(
            ["flatc", "--no-warnings", *options, "-o", folder, SCHEMA, *files], check=True
        )
        return source.with_suffix(result).read_bytes()


@dataclass
class File:
    structure: dict
    data: bytes
    small_bytes: int
    version: int

    @classmethod
    def read(cls, content):
        magic, version, size, structure, weights, weights_sum, own_sum = HEADER.unpack_from(content)
        assert (magic, size) == (MAGIC, len(content))
        assert own_sum == checksum(content[:56] + content[64:weights])
        assert weights_sum == checksum(content[weights:])
        options = "--json", "--raw-binary", "--strict-json", "--defaults-json"
        text = flatc(content[64 : 64 + structure], ".bin", ".json", *options)
        text = re.sub(rb"\binf\b", b"Infinity", text)
        start = 64 + round_up(structure, 64)
        return cls(json.loads(text), content[start:], weights - start, version)

    def write(self):
        """flatc rounds the floats of the structure to six decimals."""
        structure = flatc(json.dumps(self.structure).encode(), ".json", ".bin", "--binary")
        body = structure.ljust(round_up(len(structure), 64), b"\0") + self.data
        checked = len(body) - len(self.data) + self.small_bytes
        fields = [MAGIC, self.version, 64 + len(body), len(structure), 64 + checked]
        start = HEADER.pack(*fields, checksum(body[checked:]), 0)[:56]
        return start + struct.pack("<Q", checksum(start + body[:checked])) + body

    @property
    def graph(self):
        return self.structure["entry_points"][0]["graph"]

    def tensor(self, number):
        table = self.structure["tensors"][number]
        shape = table.get("shape", [])
        assert table["offset"] % 64 == 0
        count = np.prod(shape, dtype=int)
        return np.frombuffer(self.data, DTYPES[table["dtype"]], count, table["offset"]).reshape(
            shape
        )

    def constants(self):
        for table in self.structure["constants"]:
            elements = self.tensor(table["tensor"]).ravel().view(DTYPES[table["dtype"]])
            if "reordering" in table:
                elements = undo(elements, **table["reordering"])
            yield elements.reshape(table.get("shape", []))

    def forms(self):
        """Each packed form of the first entry point, by its node's place and its key."""
        placements = (node.get("placement", {}) for node in self.graph["nodes"])
        return {
            (place, each["form_key"]): self.tensor(each["form"]).tobytes()
            for place, each in enumerate(placements)
            if "form_key" in each
        }


def undo(form, view, axes, matrices, runs, run, columns, width, lanes, group, **rest):
    m, r, i, c = np.indices((matrices, runs, run, columns))
    row = r * round_up(run, group) + i
    panel = c - c % width
    panel_width = round_up(np.minimum(width, columns - panel), lanes)
    place = (
        rest["offset"]
        + m * rest["matrix_stride"]
        + panel * runs * round_up(run, group)
        + (row - row % group) * panel_width
        + (c - panel) * group
        + row % group
    )
    elements = form[place].reshape([view[axis] for axis in axes]).transpose(np.argsort(axes))
    return (elements.view(np.uint8) ^ 0x80).view(form.dtype) if rest["flipped"] else elements
