// Preloaded into a test of llama.cpp's that otherwise looks at no GGML_BACKEND_PATH.
#include <stdlib.h>

#include "ggml-backend.h"

__attribute__((constructor)) static void load_backends(void) {
  unsetenv("LD_PRELOAD");  // a device's process has no ggml
  ggml_backend_load_all();
}
