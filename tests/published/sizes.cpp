// Payload sizes against a table that was computed independently, in binary64.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "io/array.hpp"
#include "reference_cpu/published/quantizer.hpp"
#include "tests/published/samples.hpp"

namespace undula::samples {
namespace {

std::vector<std::string> cells_of(const std::string& line) {
  std::vector<std::string> cells;
  std::istringstream in(line);
  for (std::string cell; std::getline(in >> std::ws, cell, ',');)
    cells.push_back(cell.substr(0, cell.find('\r')));
  return cells;
}

std::vector<Levels> quantized(const io::Array& array, double scale) {
  const std::span samples(static_cast<const float*>(array.data), sample_count(array.shape));
  double energy = 0;
  for (const double value : samples) energy += value * value;
  const double step = scale * std::sqrt(energy / double(samples.size()));
  const Field field = make_field(array.shape, 3, array.type, array.data, nullptr, whole(array.shape));
  std::vector<Levels> blocks(field.grid.blocks);
  for (uint32_t block = 0; block < blocks.size(); ++block)
    EXPECT_TRUE(reference::quantize_block(field, Basis::padded_wavelet, step, block, blocks[block]));
  return blocks;
}

TEST(PublishedCoders, MatchTheTableOfSizes) {
  const char* const data = std::getenv("UNDULA_DATA");
  const std::string folder = std::string(data != nullptr ? data : ".") + "/fields/";
  std::ifstream table(folder + "published_coders.csv");
  std::string line;
  if (!std::getline(table, line)) GTEST_SKIP() << "UNDULA_DATA has no fields/published_coders.csv";
  const std::vector<std::string> columns = cells_of(line);
  int compared = 0;
  while (std::getline(table, line)) {
    const std::vector<std::string> row = cells_of(line);
    const std::vector<Levels> blocks = quantized(io::read_array(folder + row[0] + ".npy"), std::stod(row[1]));
    for (const Coder& coder : all_coders()) {
      const size_t column = std::ranges::find(columns, coder.name) - columns.begin();
      if (column == columns.size()) continue;
      double bytes = 0;
      for (const Levels& block : blocks) bytes += encode(coder, block).payload_bytes;
      EXPECT_NEAR(bytes, std::stod(row[column]), 0.002 * bytes) << line << ": " << coder.name;
      ++compared;
    }
  }
  EXPECT_EQ(compared, 36);
}

}  // namespace
}  // namespace undula::samples
