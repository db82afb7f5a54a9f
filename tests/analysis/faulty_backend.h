// A backend with a planted fault.
#pragma once

#include <functional>
#include <span>
#include <string>

namespace trivet::test {

using Damage = std::function<void(std::span<float> result)>;

// Moves one element by a hundredth of the largest.
void nudge(std::span<float> result);

// Registers one that takes every node, and damages the results of that operator. Gives its name.
std::string add_faulty_backend(const std::string& op, const Damage& damage = nudge);

}  // namespace trivet::test
