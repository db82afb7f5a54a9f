// What the Hexagon program needs of an operating system, apart from its connection to the host.
// system.cpp has it for Linux; a port to FastRPC has it from QuRT.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace trivet::device::hexagon {

inline constexpr size_t kPageBytes = 64 << 10;

// Each program defines this. It does not return, since other threads may be using its stack.
[[noreturn]] void run_program();

// Ends every thread.
[[noreturn]] void exit_program(int status);

// Zeros, from the start of a page on. Null if there is not so much.
std::byte* allocate_pages(size_t bytes);
void release_pages(std::span<std::byte> memory);

// Makes any access to those pages a fault.
bool forbid_pages(std::span<std::byte> memory);

// The thread may use HVX, and ends with the program: `body` must not return.
bool start_thread(void (*body)(void*), void* argument);

// Sleeps until the word's sleepers are woken, unless it already differs. It may return early.
void sleep_on(const uint32_t& word, uint32_t expected);
void wake_all(const uint32_t& word);

// Of a steady clock.
int64_t steady_nanoseconds();

}  // namespace trivet::device::hexagon
