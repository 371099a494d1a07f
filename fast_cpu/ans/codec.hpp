// The `ans` codec, a block at a time. Blocks with samples that are not finite, or near the limit of what is
// representable, are declined.
#pragma once

#include <optional>
#include <utility>

#include "core/block_kernels.hpp"
#include "fast_cpu/ans/groups.hpp"
#include "fast_cpu/ans/lists.hpp"
#include "fast_cpu/ans/quantizer.hpp"
#include "fast_cpu/energy.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

struct AnsWorkspace {
  Spectrum spectra[2];  // the second is for trying another transform
  Groups groups;
  Lists lists;
};

// Calls visit(row) for the rows of a block, until it gives false. Missing samples repeat the first.
template <class Sample, class Visit>
HWY_INLINE bool for_each_row(const BlockView& block, Visit visit) {
  const auto first = sample_at<Sample>(block, 0, 0, 0);
  for (int z = 0; z < block.slices; ++z) {
    Tile<Sample> tile;
    const Rows<Sample> rows = read_slice(block.field, block.slice[z], first, tile);
    for (int y = 0; y < side; ++y) {
      if (!visit(rows[y])) return false;
    }
    block.ahead_of(z).rest();
  }
  return true;
}

template <class Sample>
bool all_alike(const BlockView& block) {
  const Tag<Sample> tag;
  const auto first = Set(tag, sample_at<Sample>(block, 0, 0, 0));
  return for_each_row<Sample>(block, [&](const Sample* row) HWY_ATTR {
    Words differing = Zero(words);
    UNDULA_UNROLL
    for (int x = 0; x < side; x += lanes_in<Sample>) {
      differing = differing | BitCast(words, Xor(LoadU(tag, row + x), first));
    }
    return !any_set(differing);
  });
}

// Of no meaning if a sample is not finite.
template <class Sample>
Sample choose_offset(const BlockView& block, const Coding& coding) {
  const Tag<Sample> tag;
  const auto first = sample_at<Sample>(block, 0, 0, 0);
  if (!ans::Range<Sample>::may_have_offset(coding)) return 0;
  auto low = Set(tag, first);
  auto high = low;
  for_each_row<Sample>(block, [&](const Sample* row) HWY_ATTR {
    UNDULA_UNROLL
    for (int x = 0; x < side; x += lanes_in<Sample>) {
      low = Min(low, LoadU(tag, row + x));
      high = Max(high, LoadU(tag, row + x));
    }
    // A range that holds zero is never far from it.
    return AllTrue(tag, low > Zero(tag)) || AllTrue(tag, high < Zero(tag));
  });
  return ans::Range<Sample>{GetLane(MinOfLanes(tag, low)), GetLane(MaxOfLanes(tag, high))}.offset(coding);
}

template <class Sample>
struct AnsBlock {
  const BlockView& view;
  const Quantization& quantization;
  Conversion<Sample> conversion;
  Head head;
  Spectrum* spectrum;
  Groups& groups;

  AnsBlock(const BlockView& block, const Quantization& numbers, AnsWorkspace& work)
      : view(block),
        quantization(numbers),
        conversion{Scaling<Sample>::of(numbers.step), 0},
        head(),
        spectrum(work.spectra),
        groups(work.groups) {}

  Basis basis() const { return ans::basis_of(head.kind); }
  ans::Quantizer quantizer(const Coding& coding) const {
    return ans::Quantizer::of(coding.settings, conversion.scaling.to_steps, head.stretch);
  }
  ans::Dequantizer dequantizer() const {
    return ans::Dequantizer::of(quantization, conversion.scaling.step, head);
  }

  // Calls take(z, plane, prefetch) with the working values of each slice.
  template <class Take>
  HWY_INLINE void reconstruct(Take take) {
    dequantize_groups(groups, dequantizer(), *spectrum);
    inverse_transform(view, basis(), *spectrum, take);
  }

  // Calls compare(z, samples, decoded) for each slice. Missing samples are equal in both.
  template <class Compare>
  HWY_INLINE void compare_with_samples(Compare compare) {
    reconstruct([&](int z, const Plane& plane, Prefetch& prefetch) HWY_ATTR {
      Tile<Sample> samples;
      Tile<Sample> decoded;
      store_values(plane, conversion, decoded.rows(), prefetch);
      compare(z, read_slice(view.field, view.slice[z], conversion.offset, samples), decoded);
    });
  }
};

template <class Sample>
bool try_transforms(AnsBlock<Sample>& block) {
  Spectrum* trial = block.spectrum + 1;
  ans::Contest contest = {uint32_t(block.view.samples)};
  while (!contest.is_over()) {
    if (!forward_transform(block.view, block.conversion, ans::basis_of(contest.next), costless_steps, *trial))
      return false;
    if (contest.record(block_cost(*trial, block.conversion.scaling.to_steps)))
      std::swap(trial, block.spectrum);
  }
  block.head.kind = contest.best;
  return true;
}

// Chooses the offset, the transform and the step, and finds the classes. Unless `keeps_all`, coefficients
// whose level is 0 may be lost.
template <class Sample>
bool classify_block(const Coding& coding, bool keeps_all, AnsBlock<Sample>& block) {
  block.conversion.offset = choose_offset<Sample>(block.view, coding);
  block.head.has_offset = block.conversion.offset != 0;
  block.head.kind = ans::kind_for(coding.settings.transform);
  const float faint_steps = keeps_all ? 0 : 1 - block.quantizer(coding).rounding;
  if (coding.settings.transform == Transform::best
          ? !try_transforms(block)
          : !forward_transform(block.view, block.conversion, block.basis(), faint_steps, *block.spectrum)) {
    return false;
  }
  if (coding.quantization.bound > 0) {
    block.head.stretch =
        choose_stretch(*block.spectrum, block.conversion.scaling.to_steps, block.view.samples);
  }
  find_classes(block.view, *block.spectrum, block.quantizer(coding), block.groups);
  return true;
}

// Gives the body's length, or `limit` if it is no shorter.
template <class Sample>
uint32_t write_body(AnsBlock<Sample>& block, Lists& lists, uint32_t* body, uint32_t limit) {
  uint32_t length = ans::lists_start(block.head, sizeof(Sample) / 4);
  if (block.head.has_offset != 0) ans::write_sample(body + 1, block.conversion.offset);
  if (block.quantization.bound > 0) {
    const auto bound = ans::Bound<Sample>::of(block.quantization.bound);
    lists.clear();
    block.compare_with_samples([&](int z, Rows<Sample> samples, const Tile<Sample>& decoded) HWY_ATTR {
      list_outliers(block.view.slice[z], z, samples, decoded, bound, lists);
    });
    length = write_lists<Sample>(block.view, lists, block.head, body, length, limit);
  }
  if (length < limit)
    length += encode_groups(block.view, block.groups, block.head, body + length, limit - length);
  body[0] = ans::word_of(block.head);
  return length;
}

inline CodedBlock sized_block(uint32_t length, uint32_t limit) {
  return length < limit ? CodedBlock{uint16_t(length), 4 * length} : CodedBlock{raw_entry, 0};
}

template <class Sample>
std::optional<CodedBlock> encode_ans(const BlockView& view, const Coding& coding, uint32_t* body,
                                     AnsWorkspace& work) {
  constexpr uint32_t sample_words = sizeof(Sample) / 4;
  const uint32_t limit = ans::word_limit(view.samples * sample_words);
  if (all_alike<Sample>(view)) {
    const auto sample = sample_at<Sample>(view, 0, 0, 0);
    body[0] = ans::constant_kind;
    ans::write_sample(body + 1, sample);
    return ans::sample_bits(sample) == 0 ? CodedBlock{empty_entry, 0} : sized_block(1 + sample_words, limit);
  }
  if (coding.lossless) return CodedBlock{raw_entry, 0};
  AnsBlock<Sample> block(view, coding.quantization, work);
  if (!classify_block(coding, false, block)) return {};
  find_levels(*block.spectrum, block.quantizer(coding), block.groups);
  const uint32_t length = write_body(block, work.lists, body, limit);
  return length == 1 ? CodedBlock{empty_entry, 0} : sized_block(length, limit);
}

template <class Sample>
HWY_INLINE double slice_error(Rows<Sample> samples, const Tile<Sample>& decoded) {
  Terms columns;
  for (int y = 0; y < side; ++y) {
    UNDULA_UNROLL
    for (int x = 0; x < side; x += lanes_in<double>) {
      columns.add_squares(x, load_as<double>(samples[y] + x) - load_as<double>(&decoded.at[y][x]));
    }
  }
  return columns.fold();
}

template <class Sample>
std::optional<double> ans_error(const BlockView& view, const Coding& coding, AnsWorkspace& work) {
  if (all_alike<Sample>(view)) return 0;
  const bool from_coefficients = ans::error_from_coefficients(coding.settings, view.field.type);
  AnsBlock<Sample> block(view, coding.quantization, work);
  if (!classify_block(coding, from_coefficients, block)) return {};
  if (from_coefficients) {
    const float error =
        coefficient_error(*block.spectrum, block.groups, block.quantizer(coding), block.dequantizer());
    return ans::in_samples(error, block.conversion.scaling.up);
  }
  find_levels(*block.spectrum, block.quantizer(coding), block.groups);
  Terms slices;
  block.compare_with_samples([&](int z, Rows<Sample> samples, const Tile<Sample>& decoded)
                                 HWY_ATTR { slices.at[z] = slice_error(samples, decoded); });
  return slices.fold();
}

template <class Sample>
void fill_block(const BlockView& view, Sample sample) {
  Tile<Sample> tile;
  tile.fill(sample);
  for (int z = 0; z < view.slices; ++z) {
    view.ahead_of(z).rest();
    write_slice(view.field, view.slice[z], tile);
  }
}

template <class Sample>
bool store_with_lists(AnsBlock<Sample>& block, const uint32_t* in, Lists& lists) {
  ListReader readers[ans::list_count];
  for (const int list : coded_lists) {
    if ((block.head.lists >> list & 1) == 0) continue;
    if (!readers[list].open(list, in, sizeof(Sample) / 4, lists[list])) return false;
    in += readers[list].length();
  }
  const auto unit = ans::correction_unit<Sample>(block.quantization.bound);
  block.reconstruct([&](int z, const Plane& plane, Prefetch& prefetch) HWY_ATTR {
    if (block.head.lists == 0) return store_slice(block.view, z, block.conversion, plane, prefetch);
    Tile<Sample> tile;
    store_values(plane, block.conversion, tile.rows(), prefetch);
    for (const int list : coded_lists) readers[list].apply(list, z, unit, tile);
    write_slice(block.view.field, block.view.slice[z], tile);
  });
  return true;
}

// Reads up to a vector past the body. False leaves the window as it was.
template <class Sample>
bool decode_ans(const BlockView& view, const Quantization& quantization, std::span<const uint32_t> body,
                AnsWorkspace& work) {
  constexpr uint32_t sample_words = sizeof(Sample) / 4;
  if (ans::is_constant(body.data(), body.size(), sample_words)) {
    fill_block(view, ans::read_sample<Sample>(&body[1]));
    return true;
  }
  const ans::Parts parts = ans::find_parts(body.data(), body.size(), sample_words);
  AnsBlock<Sample> block(view, quantization, work);
  block.head = ans::head_of(body[0]);
  if (!parts.sound || (block.head.lists >> ans::gap_corners & 1) != 0) return false;
  if (block.head.has_offset != 0) {
    block.conversion.offset = ans::read_sample<Sample>(&body[1]);
    if (block.conversion.offset == 0 || !is_finite(block.conversion.offset)) return false;
  }
  return decode_groups(view, block.head, body.data() + parts.rans_start, parts.half_words, block.groups) &&
         store_with_lists(block, body.data() + ans::lists_start(block.head, sample_words), work.lists);
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
