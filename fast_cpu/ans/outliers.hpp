// Stage: outliers. It finds, writes and applies a block's corrections, its mask of missing samples, and its
// verbatim samples. Twin: reference_cpu/ans/outliers.cpp.
#pragma once

#include <limits>
#include <span>

#include "core/ans/choices.hpp"
#include "core/packed/ans_body.hpp"
#include "fast_cpu/block_io.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

struct OutlierList {
  uint32_t count;
  uint32_t payloads;  // the OR of all payloads, which tells how many bits they need
  uint16_t position[block_samples], payload[block_samples];

  void add(uint32_t at, uint32_t value) {
    position[count] = uint16_t(at);
    payload[count++] = uint16_t(value);
    payloads |= value;
  }
};

struct OutlierLists {
  OutlierList list[ans::list_count];
  // The mask has a word for each column. Bit y of word 32 z + x is set where the sample is missing.
  uint32_t mask[block_lines];
  bool any_missing;  // The mask has no meaning without this.
  uint64_t missing_bits;

  void clear() {
    for (OutlierList& entries : list) entries.count = entries.payloads = 0;
    any_missing = false;
  }

  void start_mask(uint64_t bits) {
    std::memset(mask, 0, sizeof mask);
    any_missing = true;
    missing_bits = bits;
  }

  // The first missing sample gives the mask its value. One with other bits is also stored verbatim.
  void add_missing(uint32_t position, uint64_t bits) {
    if (!any_missing) start_mask(bits);
    mask[position / side] |= 1U << position % side;
    if (bits != missing_bits) list[ans::verbatim_samples].add(position, 0);
  }

  // Lists the corners of the mask: its difference modulo 2 along each axis.
  void list_corners() {
    const auto along_x = [&](int i) { return i < 0 ? 0 : mask[i] ^ (i % side > 0 ? mask[i - 1] : 0); };
    for (int i = 0; any_missing && i < block_lines; ++i) {
      const uint32_t along_z = along_x(i) ^ along_x(i - side);
      for (uint32_t rest = along_z ^ along_z << 1; rest != 0; rest &= rest - 1)
        list[ans::mask_corners].add(side * i + __builtin_ctz(rest), 0);
    }
  }

  // The inverse of `list_corners`.
  void mask_from_corners(uint32_t count, uint64_t bits) {
    start_mask(bits);
    for (const uint16_t position : std::span(list[ans::mask_corners].position, count))
      mask[position / side] |= 1U << position % side;
    for (int i = 0; i < block_lines; ++i)
      mask[i] = ans::running_parity(mask[i]) ^ (i % side > 0 ? mask[i - 1] : 0);
    for (int i = side; i < block_lines; ++i) mask[i] ^= mask[i - side];
  }
};

// Sets bit y of masks[x] where the bound does not hold for sample (y, x).
template <class Sample>
HWY_INLINE void mark_outliers(Rows<Sample> samples, Rows<Sample> decoded, Sample limit,
                              hwy::MakeUnsigned<Sample> (&masks)[side]) {
  const Tag<Sample> tag;
  const hn::RebindToUnsigned<Tag<Sample>> bits;
  for (int x = 0; x < side; x += lanes_in<Sample>) {
    auto holding = Zero(bits);
    for (int y = side - 1; y >= 0; --y) {
      const auto holds = Abs(LoadU(tag, samples[y] + x) - LoadU(tag, decoded[y] + x)) < Set(tag, limit);
      // A true lane of a mask is -1, so this shifts `holding` left and appends one bit.
      holding = holding + holding - BitCast(bits, VecFromMask(tag, holds));
    }
    StoreU(Not(holding), bits, masks + x);
  }
}

// Appends the outliers of slice z to the lists.
template <class Sample>
HWY_NOINLINE void find_outliers(const Slice& slice, int z, Rows<Sample> samples, Rows<Sample> decoded,
                                ans::Bound<Sample> bound, OutlierLists& lists) {
  hwy::MakeUnsigned<Sample> masks[side];
  mark_outliers(samples, decoded, bound.limit, masks);
  // Two columns share a 64-bit mask, which halves the number of loops whose end is hard to predict.
  for (int x = 0; x < slice.columns; x += 2) {
    const auto column = [&](int at)
                            HWY_ATTR { return masks[at] & ((uint64_t(1) << slice.column_length(at)) - 1); };
    for (uint64_t rest = column(x) | column(x + 1) << side; rest != 0; rest &= rest - 1) {
      const int at = side * x + __builtin_ctzll(rest);
      const Sample sample = samples.at(at % side, at / side);
      if (HWY_UNLIKELY(!is_finite(sample))) {
        lists.add_missing(z * block_lines + at, ans::sample_bits(sample));
        continue;
      }
      const uint32_t payload = bound.correction(sample, decoded.at(at % side, at / side));
      // The payloads 0 and 1 move a sample by one unit, and are the small corrections.
      const int list = payload == bound.uncorrectable ? ans::verbatim_samples
                       : payload < 2                  ? ans::small_corrections
                                                      : ans::large_corrections;
      lists.list[list].add(z * block_lines + at, payload);
    }
  }
}

// Lists the missing samples of the slices whose bits are set, for a stream without a bound.
template <class Sample>
HWY_INLINE void find_missing(const BlockView& block, uint32_t slices, OutlierLists& lists) {
  alignas(64) Sample zeros[side] = {};
  for (; slices != 0; slices &= slices - 1) {
    const int z = __builtin_ctz(slices);
    Tile<Sample> tile;
    block.ahead_of(z).finish();
    find_outliers(block.slice[z], z, read_slice<Sample>(block.field, block.slice[z], 0, tile), {zeros, 0},
                  {std::numeric_limits<Sample>::infinity(), 0}, lists);
  }
}

// This writer appends up to 32 bits at a time. It may write one word past the last.
class BitWriter {
 public:
  explicit BitWriter(uint32_t* out) : out_(out) {}

  void write(uint32_t value, uint32_t count) {
    // The current word is stored every time, so that no branch asks whether it is full.
    buffer_ |= uint64_t(value) << filled_;
    filled_ += count;
    *out_ = uint32_t(buffer_);
    out_ += filled_ / 32;
    buffer_ >>= filled_ & 32;
    filled_ %= 32;
  }
  void finish() { *out_ = uint32_t(buffer_); }

 private:
  uint32_t* out_;
  uint64_t buffer_ = 0;
  uint32_t filled_ = 0;
};

// Writes one list in the Elias-Fano code that `ans::ListLayout` describes.
template <class Sample>
void write_list(const BlockView& block, int list, ans::ListLayout layout, const OutlierList& entries,
                uint32_t* out) {
  std::memset(out, 0, size_t(4) * layout.low_start);
  out[0] = layout.first_word();
  BitWriter lows(out + layout.low_start);
  for (uint32_t i = 0; i < layout.count; ++i) {
    const int at = entries.position[i];
    const uint32_t high = (at >> layout.low_bits) + i;
    out[layout.high_start + high / 32] |= 1U << high % 32;
    const uint32_t low = at & ((1U << layout.low_bits) - 1);
    if (list != ans::verbatim_samples) {
      lows.write(low | entries.payload[i] << layout.low_bits, layout.low_bits + layout.payload_bits);
      continue;
    }
    const uint64_t sample =
        ans::sample_bits(sample_at<Sample>(block, at / block_lines, at % side, at / side % side));
    lows.write(low, layout.low_bits);
    for (uint32_t bit = 0; bit < layout.payload_bits; bit += 32) lows.write(uint32_t(sample >> bit), 32);
  }
  lows.finish();
}

// Appends the lists to a body of `length` words. Returns its new length, or `limit` if it would reach that.
template <class Sample>
uint32_t write_outliers(const BlockView& block, OutlierLists& lists, ans::BlockHeader& header, uint32_t* body,
                        uint32_t length, uint32_t limit) {
  lists.list_corners();
  for (int list = 0; list < ans::list_count; ++list) {
    const OutlierList& entries = lists.list[list];
    if (entries.count == 0) continue;
    const uint32_t payload_bits = list == ans::verbatim_samples ? 8 * sizeof(Sample)
                                  : list == ans::mask_corners   ? 0
                                                                : bit_length(entries.payloads | 1);
    const auto layout = ans::ListLayout::of(list, entries.count, payload_bits, sizeof(Sample) / 4);
    if (length + layout.words >= limit) return limit;
    write_list<Sample>(block, list, layout, entries, body + length);
    if (list == ans::mask_corners) std::memcpy(body + length + 1, &lists.missing_bits, sizeof(Sample));
    header.lists |= 1U << list;
    length += layout.words;
  }
  return length;
}

// This reader applies a stored list to the slices of a block, in rising order. It reads one word past the
// list.
class ListReader {
 public:
  // Decodes the positions into `entries`. Returns false unless they rise, and are as many as the list says.
  HWY_INLINE bool open(int list, const uint32_t* in, uint32_t sample_words, OutlierList& entries) {
    in_ = in;
    layout_ = ans::ListLayout::read(list, in[0], sample_words);
    position_ = entries.position;
    uint32_t i = 0;
    uint32_t least = 0;
    for (uint32_t word = 0; word < layout_.low_start - layout_.high_start; ++word) {
      const uint32_t high_bits = in[layout_.high_start + word];
      for (uint32_t rest = high_bits; rest != 0; rest &= rest - 1, ++i) {
        if (i == layout_.count) return false;
        const uint32_t high = 32 * word + __builtin_ctz(rest) - i;
        const uint32_t at = high << layout_.low_bits | bits_at(layout_.entry_bit(i), layout_.low_bits);
        if (at < least || at >= block_samples) return false;
        entries.position[i] = uint16_t(at);
        least = at + 1;
      }
    }
    return i == layout_.count;
  }

  uint32_t length() const { return layout_.words; }
  uint32_t count() const { return layout_.count; }

  // Calls change(y, x, result) for the entries of slice z. result(sample) returns what becomes of that
  // sample.
  template <class Sample, class Change>
  HWY_INLINE void apply(int list, int z, Sample unit, Change change) {
    // The slices outside the window never come here, so their entries are passed over.
    while (next_ < layout_.count && position_[next_] < z * block_lines) ++next_;
    for (; next_ < layout_.count && position_[next_] < (z + 1) * block_lines; ++next_) {
      const uint32_t bit = layout_.entry_bit(next_) + layout_.low_bits;
      change(position_[next_] % side, position_[next_] / side % side, [&](Sample sample) HWY_ATTR {
        return list == ans::verbatim_samples
                   ? ans::read_sample<Sample>(in_, bit)
                   : ans::corrected(sample, bits_at(bit, layout_.payload_bits), unit);
      });
    }
  }

 private:
  // Reads up to 24 bits with one unaligned load.
  uint32_t bits_at(uint32_t first, uint32_t count) const {
    uint32_t word = 0;
    std::memcpy(&word, reinterpret_cast<const char*>(in_) + first / 8, sizeof word);
    return word >> first % 8 & ((1U << count) - 1);
  }

  const uint32_t* in_ = nullptr;
  const uint16_t* position_ = nullptr;
  ans::ListLayout layout_ = {};
  uint32_t next_ = 0;
};

// This applies all of a block's lists to its slices, in rising order.
template <class Sample>
class OutlierReader {
 public:
  OutlierReader(OutlierLists& lists, double bound)
      : lists_(lists), unit_(ans::correction_unit<Sample>(bound)) {}

  // The lists start at `in`, and lie within the body. Returns false if one is malformed.
  HWY_INLINE bool open(ans::BlockHeader header, const uint32_t* in) {
    lists_.any_missing = false;
    for (int list = 0; list < ans::list_count; ++list) {
      if ((header.lists >> list & 1) == 0) continue;
      if (!readers_[list].open(list, in, sizeof(Sample) / 4, lists_.list[list])) return false;
      if (list == ans::mask_corners)
        lists_.mask_from_corners(readers_[list].count(), ans::sample_bits(ans::read_sample<Sample>(in + 1)));
      in += readers_[list].length();
    }
    return true;
  }

  // For `change`, see `ListReader::apply`.
  template <class Change>
  HWY_INLINE void apply(int z, Change change) {
    for (const int list : {ans::small_corrections, ans::large_corrections})
      readers_[list].apply(list, z, unit_, change);
    const auto missing = [&](Sample /*decoded*/) HWY_ATTR {
      return bits_as<Sample>(hwy::MakeUnsigned<Sample>(lists_.missing_bits));
    };
    for (int x = 0; lists_.any_missing && x < side; ++x) {
      for (uint32_t rest = lists_.mask[side * z + x]; rest != 0; rest &= rest - 1)
        change(__builtin_ctz(rest), x, missing);
    }
    readers_[ans::verbatim_samples].apply(ans::verbatim_samples, z, unit_, change);
  }

 private:
  OutlierLists& lists_;
  Sample unit_;
  ListReader readers_[ans::list_count];
};

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
