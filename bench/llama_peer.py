"""llama.cpp as built for this processor, with the verbs of `trivet.LanguageModel`."""

import ctypes
import os
import sys
import weakref
from collections.abc import Sequence
from pathlib import Path

import llama_cpp as llama
import numpy as np
from numpy.typing import NDArray

VERSION = f"llama.cpp of llama-cpp-python {llama.__version__}"
ERROR_LEVEL = 4


def print_errors(level: int, text: bytes, _user: object) -> None:
    if level == ERROR_LEVEL:
        sys.stderr.write(text.decode(errors="replace"))


LOG = llama.llama_log_callback(print_errors)  # which must outlive every model
llama.llama_log_set(LOG, None)
llama.llama_backend_init()


def quantize(source: Path, target: Path, mixture: str) -> None:
    """`mixture` is as llama-quantize names it: Q4_K_M has matrices of several types."""
    options = llama.llama_model_quantize_default_params()
    options.ftype = getattr(llama, f"LLAMA_FTYPE_MOSTLY_{mixture}")
    if llama.llama_model_quantize(os.fsencode(source), os.fsencode(target), ctypes.byref(options)):
        raise RuntimeError(f"llama.cpp could not quantise {source} to {mixture}")


class LanguageModel:
    """All else is as llama.cpp has it by default: weights repacked, an f16 cache."""

    def __init__(
        self, path: Path, *, context: int, threads: int, flash: bool = True, mapped: bool = True
    ) -> None:
        loading = llama.llama_model_default_params()
        if not mapped:
            loading.load_mode = llama.LLAMA_LOAD_MODE_NONE
        model = llama.llama_model_load_from_file(os.fsencode(path), loading)
        if not model:
            raise RuntimeError(f"llama.cpp could not load {path}")
        options = llama.llama_context_default_params()
        options.n_ctx = options.n_batch = context
        options.n_threads = options.n_threads_batch = threads
        options.flash_attn_type = int(flash)
        self._context = llama.llama_init_from_model(model, options)
        self._memory = llama.llama_get_memory(self._context)
        self._vocabulary = llama.llama_model_get_vocab(model)
        weakref.finalize(self, self._free, self._context, model)

    @staticmethod
    def _free(context: object, model: object) -> None:
        llama.llama_free(context)
        llama.llama_model_free(model)

    def encode(self, text: str) -> list[int]:
        """With no BOS, and the text of control tokens taken as plain."""
        data = text.encode()
        ids = (llama.llama_token * (len(data) + 1))()
        count = llama.llama_tokenize(self._vocabulary, data, len(data), ids, len(ids), False, False)
        return list(ids[:count])

    def feed(self, ids: Sequence[int], *, all_logits: bool = False) -> NDArray[np.float32]:
        """Appends tokens. The logits are a view, which the next call overwrites."""
        tokens = (llama.llama_token * len(ids))(*ids)
        batch = llama.llama_batch_get_one(tokens, len(ids))
        shape = [llama.llama_vocab_n_tokens(self._vocabulary)]
        if all_logits:
            batch.logits = (ctypes.c_int8 * len(ids))(*[1] * len(ids))
            shape.insert(0, len(ids))
        if status := llama.llama_decode(self._context, batch):
            raise RuntimeError(f"llama_decode gave {status}")
        return np.ctypeslib.as_array(llama.llama_get_logits(self._context), shape)

    def rewind(self, count: int) -> None:
        """Keeps the first `count` tokens."""
        llama.llama_memory_seq_rm(self._memory, 0, count, -1)

    def restore(self, ids: Sequence[int], file: Path) -> None:
        """Holds just these tokens. Their cache is read from `file`, or else computed and kept."""
        self.rewind(0)
        name, kept = os.fsencode(file), (llama.llama_token * len(ids))()
        if file.exists():
            count = ctypes.byref(ctypes.c_size_t())
            read = llama.llama_state_seq_load_file(self._context, name, 0, kept, len(ids), count)
            if read and list(kept) == list(ids):
                return
            self.rewind(0)
        self.feed(ids)
        kept[:] = ids
        llama.llama_state_seq_save_file(self._context, name, 0, kept, len(ids))

    def perplexity(self, text: str, window: int) -> float:
        """By llama-perplexity's rule, for a model without BOS: each whole window starts afresh, and
        the predictions made in its second half count."""
        ids, losses = self.encode(text), []
        for start in range(0, len(ids) - window + 1, window):
            middle, end = start + window // 2, start + window
            self.rewind(0)
            self.feed(ids[start:middle])
            logits = self.feed(ids[middle : end - 1], all_logits=True)
            logits -= logits.max(axis=1, keepdims=True)
            chosen = logits[np.arange(len(logits)), ids[middle + 1 : end]]
            losses.append(np.log(np.exp(logits).sum(axis=1)) - chosen)
        return float(np.exp(np.mean(losses, dtype=np.float64)))
