#include "compiler/measure/tune.h"

#include "compiler/measure/samples.h"
#include "program/assemble.h"
#include "runtime/device_pool.h"

namespace trivet {

bool tune(Blueprint& blueprint) {
  const Measuring& measuring = blueprint.options.measuring;
  const Program program = assemble_trial(blueprint);
  const std::vector<DeviceChoice>& choices = program.data().devices;
  const auto has_choices = [](const DeviceChoice& choice) { return !choice.backend->is_remote(); };
  if (std::ranges::none_of(choices, has_choices)) {
    return false;
  }

  // Executors that share these threads get the devices that are held here.
  const Threads threads(measuring.sample_threads);
  const std::vector<OpenDevice> devices = threads.devices().open(choices, threads.count());
  const Samples samples(program, measuring.sample_inputs);
  const auto run = [&] { samples.seconds(program, {.shared_threads = threads}); };
  const ProgressHandler progress = measuring.progress ? measuring.progress : [](size_t, size_t) {};
  Tunings tunings = blueprint.tunings != nullptr ? *blueprint.tunings : Tunings();
  for (size_t i = 0; i < choices.size(); ++i) {
    if (has_choices(choices[i])) {
      tunings[choices[i].backend->identify(choices[i])] = devices[i].device->tune(run, progress);
    }
  }
  blueprint.tunings = std::make_shared<const Tunings>(std::move(tunings));
  return true;
}

}  // namespace trivet
