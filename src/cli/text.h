// Printing for people: tables, quantities and complaints. Text from models and users stays text.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/json.h"

namespace trivet::cli {

using Table = std::vector<std::vector<std::string>>;

// Rows in aligned columns.
void print_table(const Table& rows, std::string_view indent = "");

// An indented table under a title, unless it has no rows.
void print_section(std::string_view title, const Table& rows);

void print(const Json& value);

// One line on standard error.
void complain(std::string_view message);

// At most `length` characters, the last three being dots if any were cut.
std::string abridge(std::string_view text, size_t length);

// For a table's last column: the model's nodes that one stands for, or else its own name.
std::string describe_sources(const std::string& node, const std::vector<std::string>& sources);

// "1 node", "2 nodes"
std::string count_of(size_t count, std::string_view noun);

// "97.5 MiB"
std::string format_bytes(size_t bytes);

// "12.3 ms"
std::string format_seconds(double seconds);

}  // namespace trivet::cli
