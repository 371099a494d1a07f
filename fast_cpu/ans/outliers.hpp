// The corrections and patches of an `ans` block under a bound. Blocks with gaps are the oracle's.
#pragma once

#include "core/ans/choices.hpp"
#include "core/packed/ans_body.hpp"
#include "fast_cpu/block_io.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

struct Entries {
  uint32_t count;
  uint32_t payloads;  // their OR
  uint16_t position[block_samples], payload[block_samples];

  void add(uint32_t at, uint32_t value) {
    position[count] = uint16_t(at);
    payload[count++] = uint16_t(value);
    payloads |= value;
  }
};

// In the order of ans::List.
constexpr int coded_lists[] = {ans::small_corrections, ans::large_corrections, ans::verbatim_samples};

struct Lists {
  Entries corrections[2], patches;

  Entries& operator[](int list) { return list == ans::verbatim_samples ? patches : corrections[list]; }
  void clear() {
    for (const int list : coded_lists) (*this)[list].count = (*this)[list].payloads = 0;
  }
};

// Bit y of masks[x] is set where the bound does not hold.
template <class Sample>
HWY_INLINE void find_outliers(Rows<Sample> samples, const Tile<Sample>& decoded, Sample limit,
                              hwy::MakeUnsigned<Sample> (&masks)[side]) {
  const Tag<Sample> tag;
  const hn::RebindToUnsigned<Tag<Sample>> bits;
  for (int x = 0; x < side; x += lanes_in<Sample>) {
    auto holding = Zero(bits);
    for (int y = side - 1; y >= 0; --y) {
      const auto holds = Abs(LoadU(tag, samples[y] + x) - Load(tag, &decoded.at[y][x])) < Set(tag, limit);
      holding = holding + holding - BitCast(bits, VecFromMask(tag, holds));
    }
    StoreU(Not(holding), bits, masks + x);
  }
}

template <class Sample>
HWY_NOINLINE void list_outliers(const Slice& slice, int z, Rows<Sample> samples, const Tile<Sample>& decoded,
                                ans::Bound<Sample> bound, Lists& lists) {
  hwy::MakeUnsigned<Sample> masks[side];
  find_outliers(samples, decoded, bound.limit, masks);
  for (int x = 0; x < slice.columns; x += 2) {
    const auto column = [&](int at)
                            HWY_ATTR { return masks[at] & ((uint64_t(1) << slice.column_length(at)) - 1); };
    for (uint64_t rest = column(x) | column(x + 1) << side; rest != 0; rest &= rest - 1) {
      const int at = side * x + __builtin_ctzll(rest);
      const uint32_t payload =
          bound.correction(samples.at(at % side, at / side), decoded.at[at % side][at / side]);
      Entries& entries =
          payload == bound.uncorrectable ? lists.patches : lists.corrections[payload < 2 ? 0 : 1];
      entries.add(z * block_lines + at, payload);
    }
  }
}

// Appends up to 32 bits at a time. Writes one word past the last.
class BitWriter {
 public:
  explicit BitWriter(uint32_t* out) : out_(out) {}

  void put(uint32_t value, uint32_t count) {
    pending_ |= uint64_t(value) << filled_;
    filled_ += count;
    *out_ = uint32_t(pending_);
    out_ += filled_ / 32;
    pending_ >>= filled_ & 32;
    filled_ %= 32;
  }
  void finish() { *out_ = uint32_t(pending_); }

 private:
  uint32_t* out_;
  uint64_t pending_ = 0;
  uint32_t filled_ = 0;
};

template <class Sample>
void write_list(const BlockView& block, int list, ans::ListLayout layout, const Entries& entries,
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
      lows.put(low | entries.payload[i] << layout.low_bits, layout.low_bits + layout.payload_bits);
      continue;
    }
    const uint64_t sample =
        ans::sample_bits(sample_at<Sample>(block, at / block_lines, at % side, at / side % side));
    lows.put(low, layout.low_bits);
    for (uint32_t bit = 0; bit < layout.payload_bits; bit += 32) lows.put(uint32_t(sample >> bit), 32);
  }
  lows.finish();
}

// Appends the lists to a body of `length` words, unless it would reach `limit`. Gives its new length.
template <class Sample>
uint32_t write_lists(const BlockView& block, Lists& lists, ans::BlockHeader& header, uint32_t* body,
                     uint32_t length, uint32_t limit) {
  for (const int list : coded_lists) {
    const Entries& entries = lists[list];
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

// A stored list, applied slice by slice in rising order. Reads one word past its last.
class ListReader {
 public:
  // False unless the list holds as many positions as it says, each after the last.
  HWY_INLINE bool open(int list, const uint32_t* in, uint32_t sample_words, Entries& entries) {
    in_ = in;
    layout_ = ans::ListLayout::read(list, in[0], sample_words);
    position_ = entries.position;
    uint32_t i = 0;
    uint32_t least = 0;
    for (uint32_t word = 0; word < layout_.low_start - layout_.high_start; ++word) {
      for (uint32_t rest = in [layout_.high_start + word]; rest != 0; rest &= rest - 1, ++i) {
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
  // Up to 24 bits.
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
