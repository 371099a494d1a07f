#include "io/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/failure.hpp"

namespace undula::io {
namespace {

std::string_view trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(white_space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(white_space) - first + 1);
}

// `pairs` holds opening and closing characters in turn.
std::string_view unwrapped(std::string_view text, std::string_view pairs) {
  text = trimmed(text);
  for (size_t i = 0; i < pairs.size() && text.size() >= 2; i += 2) {
    if (text.front() == pairs[i] && text.back() == pairs[i + 1])
      return trimmed(text.substr(1, text.size() - 2));
  }
  return text;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = min(text.find_first_of(separators, start), text.size());
    parts.push_back(trimmed(text.substr(start, end - start)));
    start = end + 1;
  }
  return parts;
}

// The entries of "a,b", "(a, b)", "[a, b]" or "(a,)".
std::vector<std::string_view> list_entries(std::string_view text, std::string_view separators) {
  text = unwrapped(unquoted(text), "()[]");
  if (text.ends_with(',')) text.remove_suffix(1);
  return split(text, separators);
}

template <class Number>
std::optional<Number> whole_number(std::string_view text) {
  text = unquoted(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return {};
  return value;
}

std::string with_plain_times(std::string_view text) {
  constexpr std::string_view times_sign = "\xC3\x97";
  std::string plain = lower_case(text);
  for (size_t at = plain.find(times_sign); at != std::string::npos; at = plain.find(times_sign, at)) {
    plain.replace(at, times_sign.size(), "x");
  }
  return plain;
}

int64_t position(std::string_view text, int64_t missing, int64_t extent) {
  if (text.empty()) return missing;
  const auto value = whole_number<int64_t>(text);
  if (!value)
    throw Failure(Fault::argument, cited(text) + " is not a position; write a window like 0:32,:,10:50");
  return *value < 0 ? *value + extent : *value;
}

void set_range(Window& window, int axis, std::string_view text) {
  const auto extent = int64_t(window.end[axis]);
  const auto ends = split(text, ":");
  if (ends.size() > 2 || text.empty()) {
    throw Failure(Fault::argument,
                  "a window takes START:END, without a step, for each axis, not " + cited(text));
  }
  const int64_t begin = position(ends[0], 0, extent);
  const int64_t end = ends.size() == 1 ? min(begin, extent) + 1 : position(ends[1], extent, extent);
  if (begin < 0 || begin > end || end > extent) {
    throw Failure(Fault::argument, "the window " + cited(text) + " does not fit axis " +
                                       std::to_string(axis) + " of length " + std::to_string(extent));
  }
  window.begin[axis] = uint64_t(begin);
  window.end[axis] = uint64_t(end);
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = letter >= 'A' && letter <= 'Z' ? char(letter - 'A' + 'a') : letter;
  return lower;
}

std::string_view unquoted(std::string_view text) { return unwrapped(text, "\"\"''"); }

std::string cited(std::string_view text) {
  constexpr size_t longest = 200;
  std::string shown(text.substr(0, longest));
  std::ranges::replace_if(
      shown, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, '?');
  return "'" + shown + (text.size() > longest ? "...'" : "'");
}

std::optional<uint64_t> to_count(std::string_view text) { return whole_number<uint64_t>(text); }
std::optional<double> to_number(std::string_view text) { return whole_number<double>(text); }

std::optional<uint64_t> to_whole_number(std::string_view text) {
  if (const auto count = to_count(text)) return count;
  const double value = to_number(text).value_or(-1);
  if (value >= 0 && value <= 0x1p53 && value == std::floor(value)) return uint64_t(value);
  return {};
}

std::string number_text(double value) {
  char text[32];
  return {text, std::to_chars(text, text + sizeof text, value).ptr};
}

Shape parse_shape(std::string_view text) {
  const std::string plain = with_plain_times(text);
  const auto entries = list_entries(plain, plain.find_first_of(",x") == std::string::npos ? " " : ",x");
  if (entries.size() > max_axes) {
    throw Failure(Fault::argument, "an array has at most 8 axes, not " + std::to_string(entries.size()));
  }
  Shape shape;
  for (const std::string_view entry : entries) {
    const auto extent = to_count(entry);
    if (!extent)
      throw Failure(Fault::argument, cited(text) + " is not a shape like 64,128,128 or 64x128x128");
    shape.extent[shape.axes++] = *extent;
  }
  sample_count(shape);
  return shape;
}

Window parse_window(std::string_view text, const Shape& shape) {
  const auto entries = list_entries(text, ",");
  if (entries.size() > size_t(shape.axes)) {
    throw Failure(Fault::argument, "the window has " + std::to_string(entries.size()) +
                                       " axes, but the shape is " + shape_text(shape));
  }
  Window window = whole(shape);
  for (size_t axis = 0; axis < entries.size(); ++axis) set_range(window, int(axis), entries[axis]);
  return window;
}

LineRange parse_line_range(std::string_view text, LineRange all) {
  const auto ends = split(unquoted(text), ":");
  const auto first =
      ends.size() == 2 && ends.front().empty() ? all.first : whole_number<int64_t>(ends.front());
  const auto last = ends.size() == 2 && ends.back().empty() ? all.last : whole_number<int64_t>(ends.back());
  if (ends.size() > 2 || !first || !last) {
    throw Failure(Fault::argument, cited(text) + " is not a line number like 120, or a range like 100:140");
  }
  return {min(*first, *last), max(*first, *last)};
}

}  // namespace undula::io
