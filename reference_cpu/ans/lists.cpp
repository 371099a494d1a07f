#include "reference_cpu/ans/lists.hpp"

#include <array>
#include <optional>

#include "core/ans/choices.hpp"
#include "core/failure.hpp"

namespace undula::reference {
namespace {

using namespace ans;

struct Entry {
  uint32_t position;
  uint64_t payload;
};

// Bit y of word 32 z + x.
using Mask = std::array<uint32_t, block_lines>;

template <class Block>
auto& at_position(Block& cube, uint32_t position) {
  return cube.at[position / block_lines][position % side][position / side % side];
}

bool is_set(const Mask& mask, uint32_t position) {
  return (mask[position / side] >> position % side & 1) != 0;
}

// The difference modulo 2 along all three axes, which leaves of a box only its corners.
Mask corners_of(Mask mask) {
  for (uint32_t& word : mask) word ^= word << 1;
  for (int i = block_lines - 1; i >= 0; --i) mask[i] ^= i % side > 0 ? mask[i - 1] : 0;
  for (int i = block_lines - 1; i >= side; --i) mask[i] ^= mask[i - side];
  return mask;
}

Mask filled_from(Mask corners) {
  for (int i = side; i < block_lines; ++i) corners[i] ^= corners[i - side];
  for (int i = 0; i < block_lines; ++i) corners[i] ^= i % side > 0 ? corners[i - 1] : 0;
  for (uint32_t& word : corners) word = running_parity(word);
  return corners;
}

void write_bits(uint32_t* words, uint32_t first, uint32_t count, uint64_t value) {
  for (uint32_t i = 0; i < count; ++i)
    words[(first + i) / 32] |= uint32_t(value >> i & 1) << (first + i) % 32;
}

template <class Sample>
void append_list(int list, const std::vector<Entry>& entries, Sample gap, std::vector<uint32_t>& body) {
  uint32_t payload_bits = list == patches ? 8 * sizeof(Sample) : list == gap_corners ? 0 : 1;
  if (list == large_corrections) {
    for (const Entry& entry : entries)
      payload_bits = greater<uint32_t>(payload_bits, bit_length(entry.payload));
  }
  const ListLayout layout = ListLayout::of(list, entries.size(), payload_bits, sizeof(Sample) / 4);
  body.resize(body.size() + layout.words);
  uint32_t* words = &body[body.size() - layout.words];
  words[0] = layout.first_word();
  if (list == gap_corners) write_sample(words + 1, gap);
  for (uint32_t i = 0; i < layout.count; ++i) {
    write_bits(words + layout.high_start, (entries[i].position >> layout.low_bits) + i, 1, 1);
    write_bits(words, layout.entry_bit(i), layout.low_bits, entries[i].position);
    write_bits(words, layout.entry_bit(i) + layout.low_bits, payload_bits, entries[i].payload);
  }
}

// Calls visit(position, the first bit of its payload).
template <class Visit>
void for_each_entry(const ListLayout& layout, const uint32_t* words, Visit visit) {
  uint32_t i = 0;
  for (uint32_t bit = 0; bit < 32 * (layout.low_start - layout.high_start); ++bit) {
    if (read_bits(words + layout.high_start, bit, 1) == 0) continue;
    if (i == layout.count || (bit - i) << layout.low_bits >= block_samples) {
      throw Failure(Fault::corrupt, "damaged stream: a block lists a sample that it does not have");
    }
    visit((bit - i) << layout.low_bits | read_bits(words, layout.entry_bit(i), layout.low_bits),
          layout.entry_bit(i) + layout.low_bits);
    ++i;
  }
  if (i != layout.count)
    throw Failure(Fault::corrupt, "damaged stream: a block's list of samples ends early");
}

template <class Sample>
void fill_gaps(const ListLayout& layout, const uint32_t* words, Cube<Sample>& decoded) {
  Mask corners = {};
  for_each_entry(layout, words,
                 [&](uint32_t position, uint32_t) { corners[position / side] |= 1U << position % side; });
  const Mask gaps = filled_from(corners);
  for (uint32_t position = 0; position < block_samples; ++position) {
    if (is_set(gaps, position)) at_position(decoded, position) = read_sample<Sample>(words + 1);
  }
}

}  // namespace

template <class Sample>
void encode_lists(const BlockShape& shape, const Cube<Sample>& samples, const Cube<Sample>& decoded,
                  double bound, Head& head, std::vector<uint32_t>& body) {
  const auto check = Bound<Sample>::of(bound);
  std::vector<Entry> entries[list_count];
  std::optional<Sample> gap;  // the first sample that is not finite; any other kind is a patch
  Mask gaps = {};
  for (uint32_t position = 0; position < block_samples; ++position) {
    const Sample sample = at_position(samples, position);
    if (!is_finite(sample)) {
      gap = gap.value_or(sample);
      gaps[position / side] |= 1U << position % side;
      if (sample_bits(sample) != sample_bits(*gap))
        entries[patches].push_back({position, sample_bits(sample)});
    } else if (bound > 0 && !check.holds(sample, at_position(decoded, position)) &&
               shape.holds(int(position / block_lines), int(position % side), int(position / side % side))) {
      const uint32_t payload = check.correction(sample, at_position(decoded, position));
      const int list = payload == check.needs_patch ? patches
                       : payload < 2                ? small_corrections
                                                    : large_corrections;
      entries[list].push_back({position, list == patches ? sample_bits(sample) : payload});
    }
  }
  const Mask corners = corners_of(gaps);
  for (uint32_t position = 0; gap && position < block_samples; ++position) {
    if (is_set(corners, position)) entries[gap_corners].push_back({position, 0});
  }
  for (int list = 0; list < list_count; ++list) {
    if (entries[list].empty()) continue;
    head.lists |= 1U << list;
    append_list(list, entries[list], gap.value_or(0), body);
  }
}

template <class Sample>
void apply_lists(Head head, const uint32_t* lists, double bound, Cube<Sample>& decoded) {
  const Sample unit = correction_unit<Sample>(bound);
  for (int list = 0; list < list_count; ++list) {
    if ((head.lists >> list & 1) == 0) continue;
    const ListLayout layout = ListLayout::read(list, lists[0], sizeof(Sample) / 4);
    if (list == gap_corners) {
      fill_gaps(layout, lists, decoded);
    } else {
      for_each_entry(layout, lists, [&](uint32_t position, uint32_t bit) {
        Sample& sample = at_position(decoded, position);
        sample = list == patches ? read_sample<Sample>(lists, bit)
                                 : corrected(sample, read_bits(lists, bit, layout.payload_bits), unit);
      });
    }
    lists += layout.words;
  }
}

template void encode_lists(const BlockShape&, const Cube<float>&, const Cube<float>&, double, Head&,
                           std::vector<uint32_t>&);
template void encode_lists(const BlockShape&, const Cube<double>&, const Cube<double>&, double, Head&,
                           std::vector<uint32_t>&);
template void apply_lists(Head, const uint32_t*, double, Cube<float>&);
template void apply_lists(Head, const uint32_t*, double, Cube<double>&);

}  // namespace undula::reference
