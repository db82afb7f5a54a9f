"""Prints llama.cpp's logits after each token, as raw floats: LIBRARY MODEL CONTEXT TOKEN...

It is a process of its own because the library brings another C++ runtime, and aborts on errors.
The structs are those of the version that scripts/lib.sh installs, as far as the last field used.
"""

import ctypes
import os
import sys
from ctypes import POINTER, c_char, c_int8, c_int32, c_void_p

FLOAT_BYTES = 4
REST = ("rest", c_char * 256)


class ModelOptions(ctypes.Structure):
    _fields_ = [REST]


class ContextOptions(ctypes.Structure):
    _fields_ = [
        ("context", c_int32),
        ("batch", c_int32),
        ("batching", c_int32 * 3),
        ("threads", c_int32 * 2),
        ("kinds", c_int32 * 4),
        ("flash_attention", c_int32),
        REST,
    ]


class Batch(ctypes.Structure):
    _fields_ = [
        ("count", c_int32),
        ("tokens", POINTER(c_int32)),
        ("unused", c_void_p * 4),
        ("wanted", POINTER(c_int8)),
    ]


class Handle(c_void_p):
    """Unlike its base, it is not turned into an int, which would be passed on as 32 bits."""


def main():
    library, path, length, *words = sys.argv[1:]
    llama = ctypes.CDLL(library)

    def call(name, *arguments, gives=Handle):
        function = getattr(llama, name)
        function.restype = gives
        return function(*arguments)

    # Only the CPU's own kernels: BLAS would multiply block types as floats.
    for name in (b"BLAS", b"Vulkan"):
        call("ggml_backend_unload", call("ggml_backend_reg_by_name", name), gives=None)
    defaults = call("llama_model_default_params", gives=ModelOptions)
    model = call("llama_model_load_from_file", os.fsencode(path), defaults)
    if not model:
        sys.exit("The model was refused")

    options = call("llama_context_default_params", gives=ContextOptions)
    options.context = options.batch = int(length)
    options.threads[:] = 1, 1
    options.flash_attention = False  # which would sum values in f16
    context = call("llama_init_from_model", model, options)

    count = len(words)
    batch = Batch(count, (c_int32 * count)(*map(int, words)))
    batch.wanted = (c_int8 * count)(*[1] * count)
    if call("llama_decode", context, batch, gives=c_int32):
        sys.exit("The tokens were refused")
    width = call("llama_vocab_n_tokens", call("llama_model_get_vocab", model), gives=c_int32)
    logits = ctypes.string_at(call("llama_get_logits", context), count * width * FLOAT_BYTES)
    sys.stdout.buffer.write(logits)


if __name__ == "__main__":
    main()
