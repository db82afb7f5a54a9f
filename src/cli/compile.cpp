// trivet compile: saves a model as a .trivet file.

#include <filesystem>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/fallbacks.h"
#include "cli/inputs.h"
#include "cli/json.h"
#include "cli/model.h"
#include "cli/text.h"
#include "program/program_data.h"

namespace trivet::cli {

void compile(const CommonOptions& common, const std::string& output) {
  if (std::error_code absent;
      std::filesystem::equivalent(common.model, output, absent) && !is_compiled(common.model)) {
    fail(ErrorCode::bad_argument, "'{}' is the model itself, which would be lost", output);
  }
  const Program program = compile_program(common);
  const Inputs checked(program, common);  // the file serves every entry point and shape
  const file::Contents contents(program.data().image);
  write_file(output, contents.pieces());
  warn_of_fallbacks(program);
  if (common.json) {
    Json::object({{"file", output},
                  {"file_bytes", contents.size()},
                  {"weight_bytes", program.weight_bytes()},
                  {"instruction_set", program.instruction_set()}})
        .print();
  } else {
    complain(fmt::format("wrote '{}', {}, for {}", output, format_bytes(contents.size()),
                         program.instruction_set()));
  }
}

}  // namespace trivet::cli
