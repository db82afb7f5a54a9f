#include "cli/model.h"

#include "base/error.h"
#include "cli/fallbacks.h"
#include "cli/text.h"
#include "program/file/reader.h"

namespace trivet::cli {

bool is_compiled(const std::string& model) {
  return file::is_program(map_file(model).bytes);
}

bool loads(const CommonOptions& common) {
  return !common.sets_compile_options && is_compiled(common.model);
}

std::optional<CompileOptions> stored_options(const CommonOptions& common) {
  if (!loads(common)) {
    return std::nullopt;
  }
  return with_context(
      [&] { return fmt::format("'{}'", common.model); },
      [&] { return file::read(map_file(common.model), file::Check::structure).options; });
}

Program compile_program(const CommonOptions& common, const CompileOptions& options) {
  Program program = compile(common.model, options);
  if (common.compile.strict) {
    refuse_fallbacks(program);
  }
  return program;
}

Program open_program(const CommonOptions& common, LoadOptions options) {
  if (!loads(common)) {
    return compile_program(common, common.compile);
  }
  options.device_command = common.compile.device_command;
  Program program = load(common.model, options);
  for (const std::string& notice : program.notices()) {
    complain(notice);
  }
  return program;
}

}  // namespace trivet::cli
