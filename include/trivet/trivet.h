// Trivet for C. docs/c.md is the guide.
//
// A call that can fail returns a status, and leaves a message for `trivet_last_error`. A handle
// that it was to make is then null, and those that it was given stay usable. No exception leaves
// it. Strings and records that a handle gives last as long as the handle. Freeing null does
// nothing.
#ifndef TRIVET_TRIVET_H_
#define TRIVET_TRIVET_H_

// NOLINTBEGIN(modernize-*,readability-identifier-naming)
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum trivet_status {
  TRIVET_OK,
  TRIVET_MALFORMED,     // a file breaks its format's rules
  TRIVET_UNSUPPORTED,   // valid, but Trivet does not do it
  TRIVET_BAD_ARGUMENT,  // a wrong name, shape, type or value, or a null pointer
  TRIVET_LIMIT,         // a stated limit or the machine's memory was exceeded
  TRIVET_DEVICE_LOST,
  TRIVET_TIMEOUT,
  TRIVET_CANCELLED,
  TRIVET_INTERNAL,  // a fault in Trivet itself
} trivet_status;

// One line on this thread's latest failure, which lasts until its next. Empty if there was none.
const char* trivet_last_error(void);

// Such as "0.1.0".
const char* trivet_version(void);

typedef enum trivet_dtype {
  TRIVET_FLOAT32,
  TRIVET_FLOAT64,
  TRIVET_FLOAT16,
  TRIVET_BFLOAT16,
  TRIVET_INT8,
  TRIVET_INT16,
  TRIVET_INT32,
  TRIVET_INT64,
  TRIVET_UINT8,
  TRIVET_UINT16,
  TRIVET_UINT32,
  TRIVET_UINT64,
  TRIVET_BOOL,
} trivet_dtype;

// A dense, row-major array.
typedef struct trivet_tensor {
  const char* name;
  trivet_dtype dtype;
  size_t rank;
  const int64_t* shape;
  const void* data;
  size_t bytes;  // of the data: an input's must be what its type and shape take
} trivet_tensor;

// Programs. They are immutable, and may be shared between threads.

typedef struct trivet_program trivet_program;

enum {
  // Reads a file into memory. Otherwise it is mapped, and must not be written over meanwhile.
  TRIVET_LOAD_COPY = 1,
  // Compares the weights with their checksum. The rest is always checked.
  TRIVET_LOAD_CHECK_WEIGHTS = 2,
  // Does not copy memory, which must be aligned to 64 and outlive the program and its executors.
  TRIVET_LOAD_IN_PLACE = 4,
};

// These two open a .trivet file.
trivet_status trivet_load_file(const char* path, uint32_t flags, trivet_program** program);
trivet_status trivet_load_memory(const void* data, size_t bytes, uint32_t flags,
                                 trivet_program** program);

// Later releases may add members, so start one as `{.size = sizeof(trivet_compile_options)}`.
typedef struct trivet_compile_options {
  size_t size;
  const char* const* backends;  // in order of preference; by default "cpu"
  size_t backend_count;
  const char* target;  // an instruction set; by default this machine's best
  bool strict;         // a node that none of the backends takes is an error
  bool relaxed;        // allows 16-bit products
} trivet_compile_options;

// These two read any model, and are not in the run-only library. The options may be null.
trivet_status trivet_compile_file(const char* path, const trivet_compile_options* options,
                                  trivet_program** program);
trivet_status trivet_compile_memory(const void* data, size_t bytes,
                                    const trivet_compile_options* options,
                                    trivet_program** program);

// Replaces the file in one step, or else leaves it as it was.
trivet_status trivet_program_save_file(const trivet_program* program, const char* path);
// Sets `bytes` to the file's size, and writes it unless `buffer` is null.
trivet_status trivet_program_save_memory(const trivet_program* program, void* buffer,
                                         size_t capacity, size_t* bytes);

// Its executors may outlive it.
void trivet_program_free(trivet_program* program);

// An input, an output or a state.
typedef struct trivet_tensor_info {
  const char* name;
  trivet_dtype dtype;
  bool optional;  // an input that a run may leave out
  bool has_rank;  // if not, there are no sizes
  size_t rank;
  const int64_t* shape;           // -1 for a size that runs may vary
  const char* const* size_names;  // null for a size that is fixed, or has no name
  // real = scale * (integer - zero point): no pair, one, or one for each index along the axis.
  size_t scale_count;
  const float* scales;
  const int32_t* zero_points;
  int64_t quantization_axis;
} trivet_tensor_info;

// Where one node of the optimised graph runs.
typedef struct trivet_placement {
  const char* node;
  const char* op;
  const char* backend;
  const char* reason;  // why each backend listed before that one declined
} trivet_placement;

// Each of these gives one item of a list, or null past its end. A null `entry_point` means the
// first, and one that the program lacks has no items.
const char* trivet_program_entry_point(const trivet_program* program, size_t index);
const trivet_tensor_info* trivet_program_input(const trivet_program* program,
                                               const char* entry_point, size_t index);
const trivet_tensor_info* trivet_program_output(const trivet_program* program,
                                                const char* entry_point, size_t index);
const trivet_tensor_info* trivet_program_state(const trivet_program* program, size_t index);
const trivet_placement* trivet_program_placement(const trivet_program* program, size_t index);
const char* trivet_program_notice(const trivet_program* program, size_t index);  // of loading
const char* trivet_program_metadata_key(const trivet_program* program, size_t index);

// Null if the model carried nothing under that key.
const char* trivet_program_metadata(const trivet_program* program, const char* key);

// What the CPU's kernels were chosen for, such as "avx2".
const char* trivet_program_instruction_set(const trivet_program* program);

// Outputs. A run fills them, reusing their memory, and they outlive the executor.

typedef struct trivet_outputs trivet_outputs;

trivet_status trivet_outputs_create(trivet_outputs** outputs);
void trivet_outputs_free(trivet_outputs* outputs);

// Null if there is none, as after a failed run. They last until the outputs are filled again.
const trivet_tensor* trivet_outputs_at(const trivet_outputs* outputs, size_t index);
const trivet_tensor* trivet_outputs_find(const trivet_outputs* outputs, const char* name);

// Executors. Calls on one from several threads are served one at a time.

typedef struct trivet_executor trivet_executor;

// Start one as `{.size = sizeof(trivet_executor_options)}`.
typedef struct trivet_executor_options {
  size_t size;
  int threads;          // by default the physical cores that the process may use
  size_t cached_plans;  // by default 16
} trivet_executor_options;

// The options may be null.
trivet_status trivet_executor_create(const trivet_program* program,
                                     const trivet_executor_options* options,
                                     trivet_executor** executor);
void trivet_executor_free(trivet_executor* executor);

// Inputs are never written. One without a name is the entry point's input at its own place. They
// may be those that an earlier run left in `outputs`.
trivet_status trivet_executor_run(trivet_executor* executor, const char* entry_point,
                                  const trivet_tensor* inputs, size_t input_count,
                                  trivet_outputs* outputs);

// Returns every state tensor to its initial value.
trivet_status trivet_executor_reset(trivet_executor* executor);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*,readability-identifier-naming)

#endif
