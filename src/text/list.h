// How a list lies in a Program's metadata, which holds only text: a line for each element. Within
// one, \xNN stands for a backslash, for a control character's byte, or for one that is not UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace trivet::text {

void append_element(std::string& list, std::string_view element);

// Removes the first element from a list that is not empty.
std::string take_element(std::string_view& list);

}  // namespace trivet::text
