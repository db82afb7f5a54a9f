// trivet run: one inference on files, or one on each of many.

#include <cstdio>

#include "base/error.h"
#include "base/file.h"
#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/fallbacks.h"
#include "cli/model.h"
#include "cli/progress.h"
#include "cli/results.h"
#include "cli/text.h"
#include "text/cache.h"

namespace trivet::cli {
namespace {

Results run_on(Executor& executor, Inputs inputs, const RunOptions& options) {
  inputs.read(options.inputs);
  return {executor, inputs, options};
}

void run_once(Executor& executor, const Inputs& inputs, const RunOptions& options, bool json) {
  const Results results = run_on(executor, inputs, options);
  if (!options.output.empty()) {
    results.save(options.output);
  }
  warn_of_fallbacks(executor.program());
  if (json) {
    print(Json::object(results.json()));
  } else if (!options.labels.empty()) {
    results.print_classes();
  } else if (options.output.empty()) {
    results.print_outputs();
    results.print_classes();
  }
}

Json::Fields run_item(Executor& executor, const Inputs& inputs, RunOptions options,
                      const Batch::Item& item) {
  options.inputs.files = item.arguments;
  executor.reset();
  const Results results = run_on(executor, inputs, options);
  Json::Fields fields = results.json();
  if (!options.output.empty()) {
    const std::filesystem::path path = options.output / item.saved_as;
    std::error_code ignored;  // saving then says why it cannot
    create_directories(path.parent_path(), ignored);
    results.save(path);
    fields.emplace_back("saved", path.string());
  }
  return fields;
}

void run_each(Executor& executor, const Inputs& inputs, const RunOptions& options,
              const Batch& batch) {
  if (!options.labels.empty()) {
    map_file(options.labels);  // or else every item would fail for it
  }
  warn_of_fallbacks(executor.program());
  Progress progress(batch.items.size());
  size_t failures = 0;
  for (const Batch::Item& item : batch.items) {
    Json::Fields fields;
    try {
      fields = with_memory_limit([&] { return run_item(executor, inputs, options, item); });
      progress.hide();
    } catch (const Error& error) {
      fields = {{"error", error.what()}};
      progress.hide();
      complain(error.what());
      ++failures;
    }
    fields.emplace(fields.begin(), "input", item.path);
    fmt::print("{}\n", Json::object(fields).text());
    if (std::fflush(stdout) != 0) {
      fail(ErrorCode::bad_argument, "cannot write to standard output");
    }
    progress.advance();
  }
  if (failures > 0) {
    fail(ErrorCode::bad_argument, "{} of {} failed", failures,
         count_of(batch.items.size(), "input"));
  }
}

}  // namespace

void run(const CommonOptions& common, const RunOptions& options) {
  expect_other_file(common.model, options.output);
  const Program program = open_program(common, [&](Inputs& samples) {
    if (options.list.empty() && !find_batch(options, samples.entry_point())) {
      samples.read(options.inputs);
    }
  });
  const Inputs inputs(program, common);
  const std::optional<Batch> batch = find_batch(options, inputs.entry_point());
  Executor executor(program, common.executor);
  text::make_cache_if_needed(executor, {});
  if (batch) {
    run_each(executor, inputs, options, *batch);
  } else {
    run_once(executor, inputs, options, common.json);
  }
}

}  // namespace trivet::cli
