#include "reference_cpu/ans/outliers.hpp"

#include <algorithm>
#include <memory>

#include "core/ans/choices.hpp"

namespace undula::reference {
namespace {

using namespace ans;

struct Point {
  int z, y, x;
};

Point point_at(uint32_t position) {
  return {.z = int(position / block_lines), .y = int(position % side), .x = int(position / side % side)};
}

template <class AnyCube>
auto& at_position(AnyCube& cube, uint32_t position) {
  const Point point = point_at(position);
  return cube.at[point.z][point.y][point.x];
}

// ---- The mask of missing samples

// A mask is indexed by position, so its neighbours along y, x and z are these distances apart.
using Mask = std::array<bool, block_samples>;
constexpr int mask_strides[] = {1, side, block_lines};

// Takes the difference modulo 2 along each axis. Of a box, that leaves only the corners.
Mask corners_of(Mask mask) {
  for (const int stride : mask_strides) {
    for (int position = block_samples - 1; position >= 0; --position) {
      if (position / stride % side > 0) mask[position] ^= mask[position - stride];
    }
  }
  return mask;
}

// Takes the running sum modulo 2 along each axis, which undoes `corners_of`.
Mask mask_from(Mask corners) {
  for (const int stride : mask_strides) {
    for (int position = 0; position < block_samples; ++position) {
      if (position / stride % side > 0) corners[position] ^= corners[position - stride];
    }
  }
  return corners;
}

// ---- The Elias-Fano code of a list

// Each position keeps k = floor(log2(32768 / count)) low bits. Its high bits are coded in unary.
int low_bits_for(uint32_t count) { return bit_length(block_samples / count) - 1; }
uint32_t unary_bits_for(uint32_t count) { return count + ((block_samples - 1) >> low_bits_for(count)); }

int payload_bits_for(int list, const std::vector<Outlier>& entries, int sample_bits) {
  if (list == mask_corners) return 0;
  if (list == verbatim_samples) return sample_bits;
  int bits = 1;
  for (const Outlier& entry : entries) bits = max(bits, bit_length(entry.payload));
  return bits;
}

bool is_valid_payload(int list, int bits, int sample_bits) {
  if (list == mask_corners) return bits == 0;
  if (list == verbatim_samples) return bits == sample_bits;
  return bits >= 1 && bits <= max_correction_bits;
}

void write_entries(const std::vector<Outlier>& entries, int payload_bits, BitWriter& out) {
  const int low_bits = low_bits_for(entries.size());
  std::vector<bool> unary(unary_bits_for(entries.size()));
  for (size_t i = 0; i < entries.size(); ++i) unary[(entries[i].position >> low_bits) + i] = true;
  for (const bool bit : unary) out.write(bit ? 1 : 0, 1);
  out.pad_to_word();
  for (const Outlier& entry : entries) {
    out.write(entry.position, low_bits);
    out.write(entry.payload, payload_bits);
  }
  out.pad_to_word();
}

std::vector<Outlier> read_entries(uint32_t count, int payload_bits, BitReader& in) {
  const int low_bits = low_bits_for(count);
  std::vector<Outlier> entries;
  // The padding is read too, because it must hold no ones.
  for (uint32_t bit = 0; bit < divide_up(unary_bits_for(count), 32U) * 32; ++bit) {
    if (in.read(1) == 1) entries.push_back({(bit - uint32_t(entries.size())) << low_bits, 0});
  }
  if (entries.size() != count) damaged("a block's list of samples has another length than it says");
  for (Outlier& entry : entries) {
    entry.position += in.read(low_bits);
    entry.payload = in.read(payload_bits);
    if (entry.position >= block_samples) damaged("a block lists a sample that it does not have");
  }
  in.skip_to_word();
  return entries;
}

}  // namespace

template <class Sample>
Outliers<Sample> find_outliers(const BlockShape& shape, const Cube<Sample>& samples,
                               const Cube<Sample>& decoded, double bound) {
  const auto check = Bound<Sample>::of(bound);
  Outliers<Sample> outliers;
  Mask missing = {};
  bool any_missing = false;
  for (uint32_t position = 0; position < block_samples; ++position) {
    const Point point = point_at(position);
    if (!shape.holds(point.z, point.y, point.x)) continue;
    const Sample sample = at_position(samples, position);
    const Outlier verbatim = {position, sample_bits(sample)};
    if (!is_finite(sample)) {
      // The first missing sample gives the mask its value. One with other bits is also stored verbatim.
      if (!any_missing) outliers.missing_value = sample;
      any_missing = missing[position] = true;
      if (sample_bits(sample) != sample_bits(outliers.missing_value))
        outliers.lists[verbatim_samples].push_back(verbatim);
    } else if (bound > 0 && !check.holds(sample, at_position(decoded, position))) {
      const uint32_t payload = check.correction(sample, at_position(decoded, position));
      if (payload == check.uncorrectable) {
        outliers.lists[verbatim_samples].push_back(verbatim);
      } else {
        outliers.lists[payload < 2 ? small_corrections : large_corrections].push_back({position, payload});
      }
    }
  }
  if (!any_missing) return outliers;
  const Mask corners = corners_of(missing);
  for (uint32_t position = 0; position < block_samples; ++position) {
    if (corners[position]) outliers.lists[mask_corners].push_back({position, 0});
  }
  return outliers;
}

template <class Sample>
void apply_outliers(const Outliers<Sample>& outliers, double bound, Cube<Sample>& decoded) {
  for (const int list : {small_corrections, large_corrections}) {
    for (const Outlier& entry : outliers.lists[list]) {
      Sample& sample = at_position(decoded, entry.position);
      sample = corrected(sample, entry.payload, correction_unit<Sample>(bound));
    }
  }
  if (!outliers.lists[mask_corners].empty()) {
    Mask corners = {};
    for (const Outlier& entry : outliers.lists[mask_corners]) corners[entry.position] = true;
    const Mask missing = mask_from(corners);
    for (uint32_t position = 0; position < block_samples; ++position) {
      if (missing[position]) at_position(decoded, position) = outliers.missing_value;
    }
  }
  for (const Outlier& entry : outliers.lists[verbatim_samples])
    at_position(decoded, entry.position) = sample_from_bits<Sample>(entry.payload);
}

template <class Sample>
void write_outliers(const Outliers<Sample>& outliers, BlockHeader& header, BitWriter& out) {
  for (int list = 0; list < list_count; ++list) {
    const std::vector<Outlier>& entries = outliers.lists[list];
    if (entries.empty()) continue;
    header.lists |= 1U << list;
    const int payload_bits = payload_bits_for(list, entries, 8 * sizeof(Sample));
    out.write(entries.size(), 16);
    out.write(payload_bits, 16);
    if (list == mask_corners) out.write(sample_bits(outliers.missing_value), 8 * sizeof(Sample));
    write_entries(entries, payload_bits, out);
  }
}

template <class Sample>
Outliers<Sample> read_outliers(BlockHeader header, BitReader& in) {
  Outliers<Sample> outliers;
  for (int list = 0; list < list_count; ++list) {
    if ((header.lists >> list & 1) == 0) continue;
    const auto count = uint32_t(in.read(16));
    const auto payload_bits = int(in.read(16));
    if (count < 1 || count > block_samples || !is_valid_payload(list, payload_bits, 8 * sizeof(Sample)))
      damaged("a block's list of samples is malformed");
    if (list == mask_corners) outliers.missing_value = sample_from_bits<Sample>(in.read(8 * sizeof(Sample)));
    const auto& entries = outliers.lists[list] = read_entries(count, payload_bits, in);
    const bool rises = std::ranges::adjacent_find(entries, std::ranges::greater_equal(),
                                                  &Outlier::position) == entries.end();
    if (header.kind == lapped_kind && !rises) damaged("a block's list of samples is out of order");
  }
  return outliers;
}

template Outliers<float> find_outliers(const BlockShape&, const Cube<float>&, const Cube<float>&, double);
template Outliers<double> find_outliers(const BlockShape&, const Cube<double>&, const Cube<double>&, double);
template void apply_outliers(const Outliers<float>&, double, Cube<float>&);
template void apply_outliers(const Outliers<double>&, double, Cube<double>&);
template void write_outliers(const Outliers<float>&, BlockHeader&, BitWriter&);
template void write_outliers(const Outliers<double>&, BlockHeader&, BitWriter&);
template Outliers<float> read_outliers(BlockHeader, BitReader&);
template Outliers<double> read_outliers(BlockHeader, BitReader&);

}  // namespace undula::reference
