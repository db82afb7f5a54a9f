#include "hexagon/harness.h"

#include "device/hexagon/linux.h"
#include "device/hexagon/system.h"
#include "simd/hexagon/micro_kernels.h"

namespace trivet::testing {
namespace {

using device::hexagon::kPageBytes;

constexpr size_t kRoomBytes = 2 * kPageBytes;
constexpr size_t kMargin = 256;

void print(const char* text) {
  size_t size = 0;
  while (text[size] != '\0') {
    ++size;
  }
  system_call(device::hexagon::Call::write, 1, text, size);
}

void print(int64_t number) {
  std::array<char, 21> digits = {};
  char* first = &digits.back();
  uint64_t rest = number < 0 ? 0 - static_cast<uint64_t>(number) : number;
  do {
    *--first = static_cast<char>('0' + (rest % 10));
    rest /= 10;
  } while (rest != 0);
  print(number < 0 ? "-" : "");
  print(first);
}

template <class... Parts>
void print_line(Parts... parts) {
  (print(parts), ...);
  print("\n");
}

// The name comes first, to be the last line if the test faults.
void run(const Test& test) {
  print(test.name);
  const int64_t start = device::hexagon::steady_nanoseconds();
  test.body();
  print_line(": passed in ", (device::hexagon::steady_nanoseconds() - start) / 1'000'000, " ms");
}

}  // namespace

void expect(bool holds, std::array<int64_t, 3> numbers, const char* file, int line) {
  if (!holds) {
    print_line(": FAILED at ", file, ":", line, " for ", numbers[0], ", ", numbers[1], ", ",
               numbers[2]);
    device::hexagon::exit_program(1);
  }
}

Memory::Memory() {
  for (std::byte*& room : rooms_) {
    std::byte* pages = device::hexagon::allocate_pages(kRoomBytes + (2 * kPageBytes));
    expect(pages != nullptr);
    room = pages + kPageBytes;
    expect(device::hexagon::forbid_pages({pages, kPageBytes}));
    expect(device::hexagon::forbid_pages({room + kRoomBytes, kPageBytes}));
  }
}

void Memory::reset(uint64_t seed, Placement placement) {
  count_ = 0;
  random_ = Random(seed);
  placement_ = placement;
}

std::byte* Memory::take_bytes(size_t bytes, size_t alignment) {
  expect(count_ < kMostArrays && bytes + kMargin <= kRoomBytes, {count_, bytes});
  size_t start = 0;
  if (placement_ == Placement::before_guard) {
    start = kRoomBytes - bytes;
  } else if (placement_ == Placement::anywhere) {
    start = random_.below(kMargin) / alignment * alignment;
  }
  const size_t first = (greater(start, kMargin) - kMargin) / sizeof(uint64_t);
  const size_t last = lesser(start + bytes + kMargin, kRoomBytes) / sizeof(uint64_t);
  filled_[count_] = {reinterpret_cast<uint64_t*>(rooms_[count_]) + first, last - first};
  for (uint64_t& word : filled_[count_]) {
    word = random_.bits();
  }
  return rooms_[count_++] + start;
}

bool Memory::same_as(const Memory& other) const {
  for (int array = 0; array < count_; ++array) {
    for (size_t i = 0; i < filled_[array].size(); ++i) {
      if (filled_[array][i] != other.filled_[array][i]) {
        return false;
      }
    }
  }
  return true;
}

Comparison::Comparison() : plain_(kernels::plain_micro_kernels()), tuned_(hvx::micro_kernels()) {}

}  // namespace trivet::testing

void trivet::device::hexagon::run_program() {
  using namespace testing;  // NOLINT(google-build-using-namespace)
  for (const auto tests : {builtin_tests, rounding_tests, micro_kernel_tests, worker_tests}) {
    for (const Test& test : tests()) {
      run(test);
    }
  }
  exit_program(0);
}
