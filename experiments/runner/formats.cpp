#include "experiments/runner/formats.hpp"

#include <algorithm>

#include "experiments/arrays/small_float.hpp"
#include "io/text.hpp"

namespace undula::experiments {
namespace {

std::string csv_cell(std::string text) {
  if (text.find_first_of("=+-@'\t\r") == 0 && !io::to_number(text)) text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string cell = "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + "\"";
}

std::string base64_of(const std::vector<uint8_t>& bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const size_t count = std::min<size_t>(3, bytes.size() - at);
    uint32_t group = 0;
    for (size_t i = 0; i < count; ++i) group |= uint32_t(bytes[at + i]) << (16 - 8 * i);
    for (size_t i = 0; i < 4; ++i) text += i <= count ? digits[group >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

}  // namespace

std::string csv_of(const std::vector<Row>& rows) {
  Row heading;
  for (const Row& row : rows) {
    for (const auto& [name, cell] : row.cells) heading.set(name, name);
  }
  std::string text;
  const auto add_line = [&](const Row& row) {
    for (const auto& [name, cell] : heading.cells) text += csv_cell(row.get(name)) + ",";
    if (!heading.cells.empty()) text.back() = '\n';
  };
  add_line(heading);
  std::for_each(rows.begin(), rows.end(), add_line);
  return text;
}

PackedValues pack_values(std::span<const float> values) {
  Largest largest;
  for (const float value : values) largest.take(value);
  const int shift = binary16.shift_for(largest.value);
  std::vector<uint8_t> bytes;
  for (const float value : values) {
    const uint32_t code = binary16.encode(value * power_of_two(shift));
    bytes.insert(bytes.end(), {uint8_t(code), uint8_t(code >> 8)});
  }
  return {-shift, base64_of(bytes)};
}

}  // namespace undula::experiments
