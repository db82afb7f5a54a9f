"""Which backends can run here."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from trivet import _native

Command = Sequence[str | os.PathLike[str]]


@dataclass(frozen=True)
class BackendStatus:
    """Whether a backend can run on this machine."""

    name: str
    usable: bool
    detail: str  # what it is, or why it is not usable


@dataclass(frozen=True)
class DeviceStatistics:
    """What has passed between an executor and its devices. Shared `Threads` share these too."""

    starts: int
    losses: int
    requests: int  # each has one reply; on OpenCL, the runs of partitions
    weight_bytes: int  # that were sent
    bytes_in: int  # of other tensors, copied to a device
    bytes_out: int  # and from it
    builds: int = 0  # of OpenCL programs, from their source


def devices(device_command: Command = ()) -> list[BackendStatus]:
    """Every backend. Each device is started, and ended again. The command is for "device"."""
    return [BackendStatus(*fields) for fields in _native.devices(arguments_of(device_command))]


def arguments_of(command: Command) -> list[str]:
    if isinstance(command, str | bytes | os.PathLike):
        raise TypeError(
            'a device\'s command is a list of arguments, such as ["ssh", "board", "trivet-device"]'
        )
    return [os.fspath(argument) for argument in command]
