"""ONNX Runtime's options.

Those that only tune it or its logging are accepted, and have no effect. Those that ask for
something that Trivet would not deliver raise.
"""

import threading
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NoReturn

from trivet import _native
from trivet.onnxruntime._errors import not_offered


class GraphOptimizationLevel(IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


@dataclass(slots=True)
class SessionOptions:
    """Only `intra_op_num_threads` has an effect: every level gives the same, optimised program."""

    intra_op_num_threads: int = 0
    inter_op_num_threads: int = 0
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    use_deterministic_compute: bool = False
    use_per_session_threads: bool = True
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    profile_file_prefix: str = "onnxruntime_profile_"
    # A session refuses these two.
    enable_profiling: bool = False
    optimized_model_filepath: str = ""
    _entries: dict[str, str] = field(default_factory=dict, repr=False)
    _sizes: dict[object, int] = field(default_factory=dict, repr=False)

    def add_session_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        if key not in self._entries:
            raise RuntimeError(f"SessionOptions has no entry {key!r}")
        return self._entries[key]

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        """The session reports that size. It plans for those that each run brings."""
        self._sizes[name] = size

    def __getattr__(self, name: str) -> NoReturn:
        raise not_offered(f"SessionOptions.{name}")


class RunOptions:
    """Setting `terminate` stops the runs that were given these options, and refuses new ones."""

    def __init__(self) -> None:
        self.log_severity_level = -1
        self.log_verbosity_level = 0
        self.logid = ""
        self.only_execute_path_to_fetches = False
        self._entries: dict[str, str] = {}
        self._terminate = False
        self._requests: set[_native.Request] = set()
        self._lock = threading.Lock()

    @property
    def terminate(self) -> bool:
        return self._terminate

    @terminate.setter
    def terminate(self, value: bool) -> None:
        with self._lock:
            self._terminate = value
            for request in self._requests if value else ():
                request.stop()

    def add_run_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_run_config_entry(self, key: str) -> str:
        if key not in self._entries:
            raise RuntimeError(f"RunOptions has no entry {key!r}")
        return self._entries[key]

    def __getattr__(self, name: str) -> NoReturn:
        raise not_offered(f"RunOptions.{name}")

    def _begin(self, request: _native.Request) -> None:
        with self._lock:
            self._requests.add(request)
            if self._terminate:
                request.stop()

    def _end(self, request: _native.Request) -> None:
        with self._lock:
            self._requests.remove(request)
