// What the host and a device say to each other: docs/device-protocol.md specifies it. Each struct
// is sent as it lies in memory, which is the same on every processor that Trivet runs on.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "kernels/command.h"

namespace trivet::device {

static_assert(std::endian::native == std::endian::little);

inline constexpr uint32_t kMagic = 0x44565254;  // "TRVD"
inline constexpr uint32_t kVersion = 1;

inline constexpr int kMostThreads = 1024;
inline constexpr uint32_t kMostSlots = 1 << 16;
inline constexpr uint32_t kMostCommands = 1 << 20;
inline constexpr uint64_t kMapAlignment = 64 << 10;  // the largest page

// For each thread. The host must know it to place nodes with no device attached.
inline constexpr int64_t kHexagonScratchBytes = 256 << 10;

// How often a run looks for a cancellation, and how often a long one says that it is working.
inline constexpr int64_t kNanosecondsBetweenLooks = 1'000'000;
inline constexpr int64_t kNanosecondsBetweenSigns = 1'000'000'000;

using Name = std::array<char, 16>;  // filled up with zeros
using Handle = uint64_t;            // never 0

enum class Kind : uint32_t { hello, allocate, map, release, write, read, load, run, cancel };

enum class Status : uint32_t {
  ok,
  working,    // not the reply, which is still to come
  cancelled,  // the run was cut short
  fault,      // a kernel met a value that is out of range
  bad_message,
  bad_handle,
  bad_range,
  bad_command,
  unsupported,
  exhausted,
};

// A message is a header, a body, and the CRC-32 of both.
struct Header {
  uint32_t magic = kMagic;
  uint32_t code = 0;      // a request's Kind, or a reply's Status
  uint64_t sequence = 0;  // a reply repeats its request's
  uint64_t bytes = 0;     // of the body
};

// The first message. It and its reply keep their form in every version.
struct Hello {
  uint32_t version = kVersion;
  uint32_t catalogue = 0;
  Name instruction_set = {};  // empty for the best
  uint64_t threads = 1;
};

// Unless the versions and the catalogues agree, the rest is zeros, and the device has not started.
struct Welcome {
  uint32_t version = kVersion;
  uint32_t catalogue = 0;
  Name instruction_set = {};
  int64_t l2_bytes = 0;
  int64_t scratch_bytes = 0;
};

struct Allocate {
  uint64_t bytes = 0;
};

// A descriptor comes with it.
struct Map {
  uint64_t offset = 0;
  uint64_t bytes = 0;
  uint64_t writable = 0;
};

// For `read`, and for `write`, whose bytes follow.
struct Range {
  Handle buffer = 0;
  uint64_t offset = 0;
  uint64_t bytes = 0;
};

// The slots' sizes follow, as uint64_t, and then the commands, whose buffers are the slots.
struct Load {
  uint32_t slot_count = 0;
  uint32_t command_count = 0;
};

// A Binding for each slot follows, and then the bytes of those that are `sent`.
struct Run {
  Handle list = 0;
  uint64_t timed = 0;
};

enum class Passage : uint64_t { none, sent, returned };

struct Binding {
  Handle buffer = 0;
  uint64_t offset = 0;
  Passage passage = Passage::none;
};

// A run's reply has the bytes of the slots that are `returned` and, if it is timed, one of these
// for each task. They count nanoseconds from the run's start.
struct TaskTime {
  uint64_t thread = 0;
  uint64_t start = 0;
  uint64_t end = 0;
};

// The body of every reply from `cancelled` on. The last three are a fault's.
struct Refusal {
  uint64_t item = 0;  // the command or the slot that is to blame, if one is
  int64_t found = 0;
  int64_t low = 0;
  int64_t high = 0;
};

struct Verdict {
  Status status = Status::ok;
  Refusal refusal;
};

static_assert(sizeof(Header) == 24 && sizeof(Hello) == 32 && sizeof(Welcome) == 40);
static_assert(sizeof(kernels::Command) == 664);

// Differs between builds whose kernels differ in their names, their order or their sizes.
uint32_t catalogue_fingerprint();

}  // namespace trivet::device
