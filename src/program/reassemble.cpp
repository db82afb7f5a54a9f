#include "program/reassemble.h"

#include <algorithm>

#include "base/allocate.h"
#include "program/assemble.h"
#include "program/file/reader.h"

namespace trivet {
namespace {

SharedBytes bytes_of(const file::Image& image) {
  if (!image.loaded.bytes.empty()) {
    return image.loaded;
  }
  const file::Contents contents(image);
  const std::shared_ptr<std::byte> memory = allocate(contents.size());
  contents.copy_to(memory.get());
  return {{memory.get(), contents.size()}, memory};
}

// A file may also name a backend that this application has not registered.
void replace_device(std::string& name) {
  if (const Backend* backend = backend_called(name); backend == nullptr || backend->has_device()) {
    name = cpu_backend().name();
  }
}

}  // namespace

Blueprint read_blueprint(const Program& program) {
  Blueprint blueprint = file::read(bytes_of(program.data().image), file::Check::structure);
  drop_absent_backends(blueprint.options);
  blueprint.options.target = program.instruction_set();
  blueprint.options.device_command = program.device_command();
  blueprint.options.opencl_device = program.opencl_device();
  return blueprint;
}

Program without_devices(const Program& program) {
  Blueprint blueprint = file::read(bytes_of(program.data().image), file::Check::structure);
  CompileOptions& options = blueprint.options;
  std::ranges::for_each(options.backends, replace_device);
  std::ranges::for_each(options.pins, replace_device, &Pin::backend);
  options.strict = false;
  options.target =
      is_usable(program.data().target.instruction_set) ? program.instruction_set() : "";
  Weights weights(Weights::Source::lasting);
  return Program(assemble(blueprint, weights).data);
}

}  // namespace trivet
