// The part of the C API that the run-only library lacks.
#include "c_api/boundary.h"
#include "c_api/program.h"
#include "c_api/tensors.h"
#include "c_api/tokenizer.h"
#include "trivet/compile.h"

namespace {

using trivet::c_api::array;
using trivet::c_api::create;
using trivet::c_api::present;
using trivet::c_api::texts;

trivet::CompileOptions compile_options(const trivet_compile_options* pointer) {
  const trivet_compile_options given = trivet::c_api::read_options(pointer);
  trivet::CompileOptions options{
      .strict = given.strict,
      .precision =
          trivet::c_api::read_enum(given.precision, trivet::Precision::relaxed, "trivet_precision"),
      .target = given.target != nullptr ? given.target : ""};
  if (given.backend_count > 0) {
    options.backends = texts(given.backends, given.backend_count, "backends");
  }
  for (const trivet_pin& pin : array(given.pins, given.pin_count, "pins")) {
    options.pins.push_back({present(pin.nodes, "pins"), present(pin.backend, "pins")});
  }
  options.device_command =
      texts(given.device_command, given.device_argument_count, "device_command");
  options.opencl_device = given.opencl_device != nullptr ? given.opencl_device : "";
  options.full_precision =
      texts(given.full_precision, given.full_precision_count, "full_precision");
  options.tune = given.tune;
  options.measuring.sample_threads = given.sample_threads;
  for (const trivet_tensor& sample :
       array(given.sample_inputs, given.sample_input_count, "sample_inputs")) {
    options.measuring.sample_inputs.push_back(
        {present(sample.name, "name"), trivet::c_api::borrow(sample)});
  }
  return options;
}

}  // namespace

trivet_status trivet_compile_file(const char* path, const trivet_compile_options* options,
                                  trivet_program** program) {
  return create(program, "program", [&] {
    return trivet::compile(std::filesystem::path(present(path, "path")), compile_options(options));
  });
}

trivet_status trivet_compile_memory(const void* data, size_t bytes,
                                    const trivet_compile_options* options,
                                    trivet_program** program) {
  return create(program, "program", [&] {
    return trivet::compile(array(static_cast<const std::byte*>(data), bytes, "data"),
                           compile_options(options));
  });
}

trivet_status trivet_tokenizer_load(const char* path, trivet_tokenizer** tokenizer) {
  return create(tokenizer, "tokenizer",
                [&] { return trivet_tokenizer{trivet::load_tokenizer(present(path, "path"))}; });
}
