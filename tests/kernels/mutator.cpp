#include "kernels/mutator.h"

#include "kernels/validation/checks.h"

namespace trivet::test {
namespace {

using kernels::Command;

template <class Field>
std::span<Field> fields_of(Command& command) {
  return {reinterpret_cast<Field*>(command.parameters.data()),
          kernels::kernel_infos()[command.kernel].bytes / sizeof(Field)};
}

template <class Kernel>
void recount_tasks(Command& command, const kernels::Abilities& abilities) {
  const auto& kernel = kernels::kernel_of<Kernel>(command);
  if (kernels::validation::check(kernel, {command, abilities})) {
    command.tasks = static_cast<uint32_t>(kernel.tasks());
  }
}

template <class... Kernels>
constexpr auto recounters(kernels::KernelList<Kernels...> /*list*/) {
  return std::array{recount_tasks<Kernels>...};
}

constexpr auto kRecounters = recounters(kernels::Catalogue{});

}  // namespace

// Unsigned, so that it wraps around.
int64_t Mutator::changed(int64_t value) {
  const auto old = static_cast<uint64_t>(value);
  const uint64_t nudge = below(5) - 2;
  const std::array<uint64_t, 10> choices = {old + nudge,
                                            old + (below(33) - 16),
                                            old * (1 + below(4)),
                                            old / (1 + below(4)),
                                            0 - old,
                                            nudge,
                                            engine_() % 20,
                                            (uint64_t{1} << below(64)) + nudge,
                                            (~uint64_t{0} << below(64)) + nudge,
                                            engine_() >> below(64)};
  return static_cast<int64_t>(choices[below(choices.size())]);
}

template <class Field>
void Mutator::change_field(Command& command) {
  const std::span<Field> fields = fields_of<Field>(command);
  Field& field = fields[below(std::ssize(fields))];
  field = static_cast<Field>(changed(field));
}

// Changes a size and some of its multiples alike, since few sizes can change alone.
void Mutator::change_together(Command& command) {
  const std::span<int64_t> fields = fields_of<int64_t>(command);
  const int64_t size = fields[below(std::ssize(fields))];
  const auto replacement = static_cast<uint64_t>(changed(size));
  const int64_t one_in = 2 + below(6);
  for (int64_t& field : fields) {
    if (size > 1 && field % size == 0 && below(one_in) != 0) {
      field = static_cast<int64_t>((field / size) * replacement);
    }
  }
}

// Drops one, adds one, or lays one over another.
void Mutator::change_operand(Command& command) {
  const auto any = [&] { return static_cast<uint32_t>(below(kernels::kMaxOperands)); };
  const uint32_t operand = any();
  const std::array<uint32_t, 3> buffers = {kernels::Location::kAbsent, operand, any()};
  command.operands[operand] = {buffers[below(buffers.size())]};
}

void Mutator::mutate(Command& command, const kernels::MicroKernels& micro) {
  constexpr std::array kChanges = {&Mutator::change_field<int64_t>, &Mutator::change_field<int64_t>,
                                   &Mutator::change_field<int32_t>, &Mutator::change_field<uint8_t>,
                                   &Mutator::change_together,       &Mutator::change_together,
                                   &Mutator::change_operand};
  do {
    (this->*kChanges[below(kChanges.size())])(command);
  } while (below(3) == 0);
  if (below(16) != 0) {
    kRecounters[command.kernel](command, micro.abilities);
  }
}

}  // namespace trivet::test
