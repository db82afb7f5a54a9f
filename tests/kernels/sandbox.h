// Runs commands on just the memory that their footprints name, so that a stray access is caught.
#pragma once

#include <random>

#include "kernels/command.h"

namespace trivet::test {

class Sandbox {
 public:
  enum class Outcome { kept_within, strayed, too_large, too_slow };

  explicit Sandbox(uint64_t seed);
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  // Runs a few tasks of a valid command, as far as they get in a few milliseconds. Its operands
  // must start at buffers below kMaxOperands.
  Outcome run(const kernels::Command& command, const kernels::MicroKernels& micro);

 private:
  enum class Contents { bits, floats, zeros, small_int32, small_int64, count };

  // Between wide guards.
  class Region {
   public:
    static constexpr int64_t kBytes = int64_t{2} << 20;

    Region();
    Region(const Region&) = delete;
    Region& operator=(const Region&) = delete;
    ~Region();

    void fill(Contents contents, bool writable, std::mt19937_64& engine) const;
    std::byte* begin() const { return start_ + kGuardBytes; }
    std::byte* end() const { return begin() + kBytes; }

   private:
    static constexpr int64_t kGuardBytes = int64_t{64} << 20;
    std::byte* start_;
  };

  std::byte* place(const kernels::Access& access, size_t buffer);

  std::mt19937_64 engine_;
  std::array<Region, static_cast<size_t>(Contents::count)> read_only_;
  std::array<Region, kernels::kMaxOperands> writable_;
  Region scratch_;
};

}  // namespace trivet::test
