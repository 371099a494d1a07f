// Numbers, shapes and windows as people type them. The parse functions throw Fault::argument.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/shapes.hpp"

namespace undula::io {

constexpr std::string_view white_space = " \t\r\n\f\v";

std::string lower_case(std::string_view text);
// Without white space around it, and without one pair of quotes.
std::string_view unquoted(std::string_view text);
// Between quotes, cut short, and with control characters replaced: fit for a message.
std::string cited(std::string_view text);

// Empty unless the whole text is one such number.
std::optional<uint64_t> to_count(std::string_view text);
std::optional<double> to_number(std::string_view text);
// Also takes a whole number that is written as a float, such as "40.0" or "4e1".
std::optional<uint64_t> to_whole_number(std::string_view text);
// The shortest text that reads back to the same value.
std::string number_text(double value);

// "64,128,128", "64x128x128" or "(64, 128, 128)".
Shape parse_shape(std::string_view text);
// "0:32,:,10:50". As in NumPy, negative positions count from the end and missing axes are whole. A single
// position keeps its axis, with length 1.
Window parse_window(std::string_view text, const Shape& shape);

// Line numbers, with both ends included.
struct LineRange {
  int64_t first, last;
};
// "120", or "100:140" in either order. An end that is left out is that of `all`.
LineRange parse_line_range(std::string_view text, LineRange all);

}  // namespace undula::io
