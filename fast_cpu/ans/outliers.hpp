// Stage: outliers. It finds, writes and applies the corrections and the verbatim samples of a block under a
// bound. Twin: reference_cpu/ans/outliers.cpp.
//
// A block with a mask of missing samples is left to the oracle.
#pragma once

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

// These are the lists that this backend codes, in the order in which a body stores them.
constexpr int coded_lists[] = {ans::small_corrections, ans::large_corrections, ans::verbatim_samples};

struct OutlierLists {
  OutlierList corrections[2], verbatim;

  OutlierList& operator[](int list) { return list == ans::verbatim_samples ? verbatim : corrections[list]; }
  void clear() {
    for (const int list : coded_lists) (*this)[list].count = (*this)[list].payloads = 0;
  }
};

// Sets bit y of masks[x] where the bound does not hold for sample (y, x).
template <class Sample>
HWY_INLINE void mark_outliers(Rows<Sample> samples, const Tile<Sample>& decoded, Sample limit,
                              hwy::MakeUnsigned<Sample> (&masks)[side]) {
  const Tag<Sample> tag;
  const hn::RebindToUnsigned<Tag<Sample>> bits;
  for (int x = 0; x < side; x += lanes_in<Sample>) {
    auto holding = Zero(bits);
    for (int y = side - 1; y >= 0; --y) {
      const auto holds = Abs(LoadU(tag, samples[y] + x) - Load(tag, &decoded.at[y][x])) < Set(tag, limit);
      // A true lane of a mask is -1, so this shifts `holding` left and appends one bit.
      holding = holding + holding - BitCast(bits, VecFromMask(tag, holds));
    }
    StoreU(Not(holding), bits, masks + x);
  }
}

// Appends the outliers of slice z to the lists.
template <class Sample>
HWY_NOINLINE void find_outliers(const Slice& slice, int z, Rows<Sample> samples, const Tile<Sample>& decoded,
                                ans::Bound<Sample> bound, OutlierLists& lists) {
  hwy::MakeUnsigned<Sample> masks[side];
  mark_outliers(samples, decoded, bound.limit, masks);
  // Two columns share a 64-bit mask, which halves the number of loops whose end is hard to predict.
  for (int x = 0; x < slice.columns; x += 2) {
    const auto column = [&](int at)
                            HWY_ATTR { return masks[at] & ((uint64_t(1) << slice.column_length(at)) - 1); };
    for (uint64_t rest = column(x) | column(x + 1) << side; rest != 0; rest &= rest - 1) {
      const int at = side * x + __builtin_ctzll(rest);
      const uint32_t payload =
          bound.correction(samples.at(at % side, at / side), decoded.at[at % side][at / side]);
      // The payloads 0 and 1 move a sample by one unit, and are the small corrections.
      OutlierList& entries =
          payload == bound.uncorrectable ? lists.verbatim : lists.corrections[payload < 2 ? 0 : 1];
      entries.add(z * block_lines + at, payload);
    }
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
  for (const int list : coded_lists) {
    const OutlierList& entries = lists[list];
    if (entries.count == 0) continue;
    const uint32_t payload_bits =
        list == ans::verbatim_samples ? 8 * sizeof(Sample) : bit_length(entries.payloads | 1);
    const auto layout = ans::ListLayout::of(list, entries.count, payload_bits, sizeof(Sample) / 4);
    if (length + layout.words >= limit) return limit;
    write_list<Sample>(block, list, layout, entries, body + length);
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

  template <class Sample>
  HWY_INLINE void apply(int list, int z, Sample unit, Tile<Sample>& tile) {
    // The slices outside the window never come here, so their entries are passed over.
    while (next_ < layout_.count && position_[next_] < z * block_lines) ++next_;
    for (; next_ < layout_.count && position_[next_] < (z + 1) * block_lines; ++next_) {
      Sample& sample = tile.at[position_[next_] % side][position_[next_] / side % side];
      const uint32_t bit = layout_.entry_bit(next_) + layout_.low_bits;
      sample = list == ans::verbatim_samples
                   ? ans::read_sample<Sample>(in_, bit)
                   : ans::corrected(sample, bits_at(bit, layout_.payload_bits), unit);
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

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
