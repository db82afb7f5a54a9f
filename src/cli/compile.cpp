// trivet compile: saves a model as a .trivet file.

#include "analysis/json.h"
#include "base/error.h"
#include "cli/commands.h"
#include "cli/fallbacks.h"
#include "cli/inputs.h"
#include "cli/model.h"
#include "cli/text.h"
#include "program/program_data.h"

namespace trivet::cli {

void compile(const CommonOptions& common, const CompileCommandOptions& options) {
  const std::string& output = options.output;
  if (!is_compiled(common.model)) {
    expect_other_file(common.model, output);
  }
  const Program program = compile_program(common, samples_from(options.samples));
  Inputs checked(program, common);  // the file serves every entry point and shape
  checked.read(options.samples);
  const file::Contents contents(program.data().image);
  write_file(output, contents.pieces());
  warn_of_fallbacks(program);
  if (common.json) {
    print(Json::object({{"file", output},
                        {"file_bytes", contents.size()},
                        {"weight_bytes", program.weight_bytes()},
                        {"instruction_set", program.instruction_set()},
                        {"tuned_devices", Json::array(program.tuned_devices())},
                        {"measurement", program.measurement()}}));
    return;
  }
  if (!program.measurement().empty()) {
    complain("measured " + program.measurement());
  }
  std::string targets = program.instruction_set();
  for (const std::string& device : program.tuned_devices()) {
    targets += " and " + device;
  }
  complain(fmt::format("wrote '{}', {}, for {}", output, format_bytes(contents.size()), targets));
}

}  // namespace trivet::cli
