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
  TRIVET_BAD_ARGUMENT,  // a wrong name, shape, type or value, a null pointer, or an unusable path
  TRIVET_LIMIT,         // a stated limit or the machine's memory was exceeded
  TRIVET_DEVICE_LOST,
  TRIVET_TIMEOUT,
  TRIVET_CANCELLED,
  TRIVET_INTERNAL = 255,  // a fault in Trivet itself
} trivet_status;

// One line on this thread's latest failure, which lasts until its next. Empty if there was none.
const char* trivet_last_error(void);

// Such as "0.1.0".
const char* trivet_version(void);

// What a model or a file may ask of this process. trivet/limits.h explains each.
typedef enum trivet_limit {
  TRIVET_LIMIT_RANK,
  TRIVET_LIMIT_NESTING,
  TRIVET_LIMIT_NODES,
  TRIVET_LIMIT_FOLDED_BYTES,
  TRIVET_LIMIT_PIXELS,
  TRIVET_LIMIT_MEMORY,
} trivet_limit;

trivet_status trivet_get_limit(trivet_limit limit, size_t* value);
trivet_status trivet_set_limit(trivet_limit limit, size_t value);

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

// Later releases may add members, so start one as `{.size = sizeof(trivet_load_options)}`, and all
// other options likewise. Wherever options are taken, they may be null.
typedef struct trivet_load_options {
  size_t size;
  // Reads a file into memory. Otherwise it is mapped, and must not be written over meanwhile.
  bool copy;
  // Does not copy memory, which must be aligned to 64 and outlive the program and its executors.
  bool in_place;
  bool check_weights;  // against their checksum. The rest is always checked.
  // As in trivet_compile_options.
  const char* const* device_command;
  size_t device_argument_count;
  const char* opencl_device;
} trivet_load_options;

// These two open a .trivet file.
trivet_status trivet_load_file(const char* path, const trivet_load_options* options,
                               trivet_program** program);
trivet_status trivet_load_memory(const void* data, size_t bytes, const trivet_load_options* options,
                                 trivet_program** program);

// The backend for a node of that name, or for every node of that operator.
typedef struct trivet_pin {
  const char* nodes;
  const char* backend;
} trivet_pin;

typedef enum trivet_precision {
  TRIVET_PRECISION_FULL,
  TRIVET_PRECISION_RELAXED,  // allows 16-bit products
} trivet_precision;

typedef struct trivet_compile_options {
  size_t size;
  const char* const* backends;  // in order of preference; by default "cpu"
  size_t backend_count;
  const char* target;  // an instruction set; by default this machine's best
  bool strict;         // a node that none of the backends takes is an error
  trivet_precision precision;
  const trivet_pin* pins;
  size_t pin_count;
  // A program and its arguments, that reach the first listed device over standard input and output.
  const char* const* device_command;
  size_t device_argument_count;
  const char* const* full_precision;  // nodes, named as for a pin, that are not relaxed
  size_t full_precision_count;
  const char* opencl_device;  // an index or part of a name; by default the first GPU
  // For the backend "auto" and for `tune`, which run the model. The other inputs are made up.
  const trivet_tensor* sample_inputs;
  size_t sample_input_count;
  int sample_threads;  // as for an executor
  bool tune;           // times the choices of "opencl", and keeps the best and its built programs
} trivet_compile_options;

// These two read any model, and are not in the run-only library.
trivet_status trivet_compile_file(const char* path, const trivet_compile_options* options,
                                  trivet_program** program);
trivet_status trivet_compile_memory(const void* data, size_t bytes,
                                    const trivet_compile_options* options,
                                    trivet_program** program);

// Replaces the file in one step, or else leaves it as it was.
trivet_status trivet_program_save_file(const trivet_program* program, const char* path);
// Sets `bytes` to the file's size, and writes it unless `buffer` is null. It fails with
// TRIVET_LIMIT if it does not fit.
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
  size_t partition;
  // What crosses to its device for it in each run, and back; -1 where that varies.
  int64_t bytes_in;
  int64_t bytes_out;
  bool heavy;  // it multiplies matrices or convolves, so a slow backend shows
  bool pinned;
  bool measured;  // "auto" placed it
} trivet_placement;

// Each of these gives one item of a list, or null past its end. A null or empty `entry_point` means
// the first, and one that the program lacks has no items.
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

// What several executors may share. Each lasts until its handle and its executors are all freed.

// Workers, which serve one executor at a time, and devices. A count of 0 means the physical cores.
typedef struct trivet_threads trivet_threads;
trivet_status trivet_threads_create(int count, trivet_threads** threads);
void trivet_threads_free(trivet_threads* threads);

// The memory for intermediate tensors, only as large as the largest of its executors needs.
typedef struct trivet_arena trivet_arena;
trivet_status trivet_arena_create(trivet_arena** arena);
size_t trivet_arena_bytes(const trivet_arena* arena);
void trivet_arena_free(trivet_arena* arena);

// Executors. Calls on one from several threads are served one at a time.

typedef struct trivet_executor trivet_executor;

// For the runs after one that lost its device.
typedef enum trivet_on_device_loss {
  TRIVET_ON_DEVICE_LOSS_RESTART,
  TRIVET_ON_DEVICE_LOSS_CPU,
} trivet_on_device_loss;

typedef struct trivet_executor_options {
  size_t size;
  int threads;           // by default the physical cores that the process may use
  size_t cached_plans;   // by default 16
  size_t memory_budget;  // a run that needs more bytes fails before it allocates them
  const trivet_threads* shared_threads;
  const trivet_arena* shared_arena;
  trivet_on_device_loss on_device_loss;
} trivet_executor_options;

trivet_status trivet_executor_create(const trivet_program* program,
                                     const trivet_executor_options* options,
                                     trivet_executor** executor);
// Waits for the runs that it was asked for.
void trivet_executor_free(trivet_executor* executor);

typedef struct trivet_run_options {
  size_t size;
  const char* entry_point;     // by default the first
  const char* const* outputs;  // those that are wanted, by default all
  size_t output_count;
  double timeout;  // in seconds from the call; by default none
} trivet_run_options;

// Inputs are never written. One without a name is the entry point's input at its own place. They
// may be those that an earlier run left in `outputs`.
trivet_status trivet_executor_run(trivet_executor* executor, const trivet_run_options* options,
                                  const trivet_tensor* inputs, size_t input_count,
                                  trivet_outputs* outputs);

// These two copy a state tensor, out and in. `bytes` must be its size.
trivet_status trivet_executor_get_state(const trivet_executor* executor, const char* name,
                                        void* data, size_t bytes);
trivet_status trivet_executor_set_state(trivet_executor* executor, const trivet_tensor* state);

// Makes a state zeros, of a shape that its free sizes allow.
trivet_status trivet_executor_resize_state(trivet_executor* executor, const char* name,
                                           const int64_t* shape, size_t rank);

// Returns a state tensor to its initial value, or all of them if the name is null.
trivet_status trivet_executor_reset(trivet_executor* executor, const char* name);

// For an executor that will be idle: gives back its arena, which its next run takes again.
trivet_status trivet_executor_release_memory(trivet_executor* executor);

// Buffers: the caller's memory, for runs to use where it lies. Bindings keep them alive.

typedef struct trivet_buffer trivet_buffer;
struct DLManagedTensor;

// The memory must outlive the bindings.
trivet_status trivet_buffer_wrap(void* data, size_t bytes, trivet_buffer** buffer);
// Maps a memfd, a dma-buf or a file: with `bytes` of 0, all from the offset on. The descriptor may
// be closed afterwards. Each run makes a dma-buf's sync calls.
trivet_status trivet_buffer_map(int descriptor, bool writable, size_t offset, size_t bytes,
                                trivet_buffer** buffer);
void trivet_buffer_free(trivet_buffer* buffer);

// Bindings: inputs and outputs that are set up once, and then run many times with no copy. They
// are for one thread at a time. Memory must be aligned for its elements.

typedef struct trivet_bindings trivet_bindings;

trivet_status trivet_bindings_create(const trivet_program* program, const char* entry_point,
                                     trivet_bindings** bindings);
void trivet_bindings_free(trivet_bindings* bindings);

// Each run reads the elements as they are then.
trivet_status trivet_bind_input(trivet_bindings* bindings, const trivet_tensor* input);
// A null shape stands for the input's own, which must then be fixed.
trivet_status trivet_bind_input_buffer(trivet_bindings* bindings, const char* name,
                                       const trivet_buffer* buffer, const int64_t* shape,
                                       size_t rank);
// Each run writes the output at the buffer's start, or fails if it does not fit.
trivet_status trivet_bind_output_buffer(trivet_bindings* bindings, const char* name,
                                        const trivet_buffer* buffer);
// These two take the tensor over, and see to its deleter even if they fail.
trivet_status trivet_bind_input_dlpack(trivet_bindings* bindings, const char* name,
                                       struct DLManagedTensor* tensor);
trivet_status trivet_bind_output_dlpack(trivet_bindings* bindings, const char* name,
                                        struct DLManagedTensor* tensor);
// Has each run take, as that input, what the run before gave as that output. Binding the input
// gives the next run its value instead, as the first needs.
trivet_status trivet_bindings_feed_back(trivet_bindings* bindings, const char* output,
                                        const char* input);

trivet_status trivet_executor_run_bound(trivet_executor* executor,
                                        const trivet_run_options* options,
                                        trivet_bindings* bindings);

// Those of the latest run, bound or not, until the next begins. Do not free them.
const trivet_outputs* trivet_bindings_outputs(trivet_bindings* bindings);

// Futures: runs that take place on a thread of the executor's, in the order of the calls.

typedef struct trivet_future trivet_future;

// Leave the bindings and their memory alone until the run has ended.
trivet_status trivet_executor_run_async(trivet_executor* executor,
                                        const trivet_run_options* options,
                                        trivet_bindings* bindings, trivet_future** future);
// Whether the run has ended, after waiting at most so many seconds for that.
bool trivet_future_ready(const trivet_future* future, double seconds);
// Waits, and returns the run's status.
trivet_status trivet_future_wait(const trivet_future* future);
// From any thread. Unless it is done already, the run soon ends with TRIVET_CANCELLED.
void trivet_future_cancel(trivet_future* future);
// Waits first.
void trivet_future_free(trivet_future* future);

// Streams: one frame after another, while the next is fetched and the last is delivered.

typedef struct trivet_frame trivet_frame;

// For the source: sets `data` to memory for that input, to fill. A null shape stands for the
// input's own, which must then be fixed.
trivet_status trivet_frame_input(trivet_frame* frame, const char* name, const int64_t* shape,
                                 size_t rank, void** data, size_t* bytes);

// Each function is called on a thread of its own, and returns whether to go on. Frames count from
// 0 as the source gave them, so the sink sees a gap where some were dropped.
typedef struct trivet_stream {
  size_t size;
  void* user;
  bool (*source)(void* user, trivet_frame* frame);
  bool (*sink)(void* user, uint64_t frame, const trivet_outputs* outputs);
  bool latest_only;  // a frame that is waiting gives way to a newer one
} trivet_stream;

// Computes on the caller's thread, and returns when the stream has ended.
trivet_status trivet_executor_stream(trivet_executor* executor, const trivet_run_options* options,
                                     const trivet_stream* stream);

// Images: camera frames to a model's input, in one pass. trivet/image.h has the details.

typedef enum trivet_pixel_format {
  TRIVET_PIXEL_GREY,
  TRIVET_PIXEL_RGB,
  TRIVET_PIXEL_BGR,
  TRIVET_PIXEL_RGBA,
  TRIVET_PIXEL_BGRA,
  TRIVET_PIXEL_NV12,
  TRIVET_PIXEL_GREY16,
  TRIVET_PIXEL_RGB16,
  TRIVET_PIXEL_RGBA16,
} trivet_pixel_format;

typedef enum trivet_yuv_encoding {
  TRIVET_YUV_BT601,
  TRIVET_YUV_BT709,
  TRIVET_YUV_BT601_FULL,
  TRIVET_YUV_BT709_FULL,
} trivet_yuv_encoding;

typedef enum trivet_fit {
  TRIVET_FIT_STRETCH,
  TRIVET_FIT_LETTERBOX,
  TRIVET_FIT_TOP_LEFT
} trivet_fit;

typedef struct trivet_image {
  trivet_pixel_format format;
  int64_t width;
  int64_t height;
  const void* pixels;
  size_t bytes;
  int64_t stride;  // in bytes from row to row; 0 if there is no gap
  // For NV12, the plane of U and V. If null, it follows the luma's last row, with that stride.
  const void* chroma;
  size_t chroma_bytes;
  int64_t chroma_stride;
  trivet_yuv_encoding encoding;
} trivet_image;

// value = (pixel * scale - mean) / std, for pixels from 0 to 255.
typedef struct trivet_image_options {
  size_t size;
  double scale;  // by default 1/255, but 1 for an input of plain integers
  const double* mean;
  size_t mean_count;  // 0, 1, or the channels
  const double* std;
  size_t std_count;
  bool bgr;  // the model takes blue first
  trivet_fit fit;
  double padding;  // the pixel value around an image that keeps its proportions
} trivet_image_options;

// Where an image lies within the input, in the input's pixels.
typedef struct trivet_image_area {
  int64_t left;
  int64_t top;
  int64_t width;
  int64_t height;
} trivet_image_area;

// For one thread at a time.
typedef struct trivet_image_converter trivet_image_converter;

// For that input of that entry point; null means the first of either.
trivet_status trivet_image_converter_create(const trivet_program* program, const char* entry_point,
                                            const char* input, const trivet_image_options* options,
                                            trivet_image_converter** converter);
void trivet_image_converter_free(trivet_image_converter* converter);

// Describes the input that this image gives, but for its data. That lasts until the next call.
trivet_status trivet_image_describe(trivet_image_converter* converter, const trivet_image* image,
                                    trivet_tensor* input);
// The area may be null.
trivet_status trivet_image_convert(trivet_image_converter* converter, const trivet_image* image,
                                   void* data, size_t bytes, trivet_image_area* area);

// Tokenizers, of language models. They are immutable, and may be shared between threads.

typedef struct trivet_tokenizer trivet_tokenizer;

// Of a GGUF or .trivet file, which is not compiled. This is not in the run-only library.
trivet_status trivet_tokenizer_load(const char* path, trivet_tokenizer** tokenizer);
void trivet_tokenizer_free(trivet_tokenizer* tokenizer);

enum {
  // For encoding: puts BOS first, if the model asks for that and the text does not start with it.
  TRIVET_TEXT_BOS = 1,
  // Control tokens are read from their text, and written as it. Otherwise they are not.
  TRIVET_TEXT_CONTROL = 2,
};

// These two set their last argument to the result's length, and write the result unless its array
// is null. They fail with TRIVET_LIMIT if it does not fit. No zero byte ends the text.
trivet_status trivet_tokenizer_encode(const trivet_tokenizer* tokenizer, const char* text,
                                      size_t bytes, uint32_t flags, int32_t* tokens,
                                      size_t capacity, size_t* count);
trivet_status trivet_tokenizer_decode(const trivet_tokenizer* tokenizer, const int32_t* tokens,
                                      size_t count, uint32_t flags, char* text, size_t capacity,
                                      size_t* bytes);

// False for a token that the vocabulary lacks.
bool trivet_tokenizer_ends_generation(const trivet_tokenizer* tokenizer, int32_t token);

// Language models: tokens go into a cache, and logits come out. trivet/language_model.h has the
// details. A model and its generations are for one thread at a time.

typedef struct trivet_language_model trivet_language_model;

// A context of 0 means 4096 tokens, or the trained length if that is less.
trivet_status trivet_language_model_create(const trivet_program* program, size_t context,
                                           const trivet_executor_options* options,
                                           trivet_language_model** model);
// Its generations and tokenizers may outlive it.
void trivet_language_model_free(trivet_language_model* model);

trivet_status trivet_language_model_tokenizer(const trivet_language_model* model,
                                              trivet_tokenizer** tokenizer);
size_t trivet_language_model_context(const trivet_language_model* model);
size_t trivet_language_model_vocabulary_size(const trivet_language_model* model);
// Those that it holds, until it next runs.
const int32_t* trivet_language_model_tokens(const trivet_language_model* model, size_t* count);

// Appends tokens. `logits`, which may be null, gets those that follow each of the last `rows` of
// them: [rows, vocabulary size], until the model next runs.
trivet_status trivet_language_model_feed(trivet_language_model* model,
                                         const trivet_run_options* options, const int32_t* tokens,
                                         size_t count, size_t rows, const float** logits);
// Keeps the first `count` tokens.
trivet_status trivet_language_model_rewind(trivet_language_model* model, size_t count);

typedef struct trivet_perplexity_options {
  size_t size;
  size_t chunk;       // by default 512 tokens, or the context if that is less
  size_t max_chunks;  // by default all
  double timeout;     // in seconds, for them all
} trivet_perplexity_options;

// As in trivet/perplexity.h. `standard_error` may be null.
trivet_status trivet_perplexity(trivet_language_model* model, const char* text, size_t bytes,
                                const trivet_perplexity_options* options, double* perplexity,
                                double* standard_error);

// Generations: a prompt's continuation, a token at a time. trivet/generation.h has the details.

typedef struct trivet_generation trivet_generation;

// A member that is left at zero limits and changes nothing, so the default is greedy.
typedef struct trivet_generation_options {
  size_t size;
  size_t max_tokens;
  const char* const* stop;  // the text ends before the first of these
  size_t stop_count;
  float temperature;
  float top_p;
  float min_p;
  float repeat_penalty;
  size_t repeat_window;  // by default 64
  size_t top_k;
  uint64_t seed;   // by default a random one
  double timeout;  // in seconds, for all the steps
} trivet_generation_options;

typedef enum trivet_finish {
  TRIVET_FINISH_NONE,
  TRIVET_FINISH_END_TOKEN,
  TRIVET_FINISH_STOP_STRING,
  TRIVET_FINISH_MAX_TOKENS,
  TRIVET_FINISH_CONTEXT_FULL,
} trivet_finish;

// Its arrays last until the next step. Text is whole UTF-8 characters, and no zero byte ends it.
typedef struct trivet_generation_state {
  trivet_finish finish;
  const char* text;
  size_t text_bytes;
  const char* piece;  // the end of that, which the latest step added
  size_t piece_bytes;
  const int32_t* tokens;  // that were made
  size_t token_count;
  size_t reused_tokens;  // of the prompt, which the cache held already
  size_t prompt_tokens;  // the others
  double prompt_seconds;
  size_t decoded_tokens;
  double decode_seconds;
  uint64_t seed;  // with which it can be repeated
} trivet_generation_state;

// The prompt is the whole text so far. An empty one stands for BOS.
trivet_status trivet_generation_create(trivet_language_model* model, const int32_t* prompt,
                                       size_t count, const trivet_generation_options* options,
                                       trivet_generation** generation);
void trivet_generation_free(trivet_generation* generation);

// One run of the model, which reads a part of a long prompt or else makes a token.
trivet_status trivet_generation_step(trivet_generation* generation);
// The one record, which each step brings up to date.
const trivet_generation_state* trivet_generation_get_state(const trivet_generation* generation);

// Operators and backends of the application's own. trivet/custom.h has the rules.
//
// Several threads may call their functions at once. Those that return text return null for success,
// and else the cause, which is copied. What they are given lasts for the call.

// An operand or a result.
typedef struct trivet_value {
  int64_t id;  // tells the values of one graph apart; -1 for an operand that is absent
  trivet_dtype dtype;
  bool has_rank;
  size_t rank;
  const int64_t* shape;  // -1 for a size that runs may vary
  void* data;            // in a run, and of a partition's constants. Only results may be written.
  size_t bytes;
} trivet_value;

// A single value is a list of one.
typedef struct trivet_attribute {
  const char* name;
  const int64_t* integers;
  size_t integer_count;
  const float* floats;
  size_t float_count;
  const char* const* texts;
  size_t text_count;
} trivet_attribute;

typedef struct trivet_node {
  const char* op;           // such as "Conv", or a custom operator's name
  const char* description;  // for a backend: "Conv{strides=[2, 2]}", with all that is not default
  const trivet_attribute* attributes;  // of a custom operator
  size_t attribute_count;
  const trivet_value* inputs;
  size_t input_count;
  const trivet_value* outputs;
  size_t output_count;
} trivet_node;

// A shape rule calls this once for each output.
typedef struct trivet_rule trivet_rule;
trivet_status trivet_rule_output(trivet_rule* rule, trivet_dtype dtype, const int64_t* shape,
                                 size_t rank);

typedef struct trivet_custom_operator {
  size_t size;
  const char* name;  // for an ONNX node, its domain and type: "com.example.Swish"
  void* user;
  const char* (*infer)(void* user, const trivet_node* node, trivet_rule* rule);
  const char* (*run)(void* user, const trivet_node* node);
} trivet_custom_operator;

trivet_status trivet_register_operator(const trivet_custom_operator* custom);

// An unbroken run of the nodes that a backend accepted. In a run it lists no nodes.
typedef struct trivet_partition {
  const trivet_node* nodes;
  size_t node_count;
  const trivet_value* inputs;
  size_t input_count;
  const trivet_value* outputs;
  size_t output_count;
} trivet_partition;

typedef struct trivet_custom_backend {
  size_t size;
  const char* name;
  void* user;
  const char* (*decline)(void* user, const trivet_node* node);  // null takes the node
  const char* (*compile)(void* user, const trivet_partition* partition, void** compiled);
  const char* (*run)(void* compiled, const trivet_partition* partition);
  void (*release)(void* compiled);  // may be null
} trivet_custom_backend;

trivet_status trivet_register_backend(const trivet_custom_backend* custom);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*,readability-identifier-naming)

#endif
