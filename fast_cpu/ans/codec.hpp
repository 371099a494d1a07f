// This file takes one `ans` block through the stages. Twin: reference_cpu/ans/codec.cpp.
//
// Its encoder declines a block that has a level near the limit of what is representable. The oracle then
// takes that block.
#pragma once

#include <optional>

#include "core/block_kernels.hpp"
#include "fast_cpu/ans/entropy.hpp"
#include "fast_cpu/ans/mode_decision.hpp"
#include "fast_cpu/ans/outliers.hpp"
#include "fast_cpu/ans/statistics.hpp"
#include "fast_cpu/energy.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

struct AnsWorkspace {
  Spectrum spectra[2];  // The mode decision tries a transform in one, and keeps its best in the other.
  Groups groups;
  OutlierLists lists;
};

// This is a block on its way through the stages.
template <class Sample>
struct AnsBlock {
  const BlockView& view;
  const Quantization& quantization;
  Conversion<Sample> conversion;
  BlockHeader header;
  Spectrum* spectrum;
  Groups& groups;

  AnsBlock(const BlockView& block, const Quantization& numbers, AnsWorkspace& work)
      : view(block),
        quantization(numbers),
        conversion{Scaling<Sample>::of(numbers.step), 0},
        header(),
        spectrum(work.spectra),
        groups(work.groups) {}

  Basis basis() const { return ans::basis_of(header.kind); }
  ans::Quantizer quantizer(const Coding& coding) const {
    return ans::Quantizer::of(coding.settings, conversion.scaling.to_steps, header.multiplier_code);
  }
  ans::Dequantizer dequantizer() const {
    return ans::Dequantizer::of(quantization, conversion.scaling.step, header);
  }

  // Dequantizes and transforms back. It calls consume(z, plane, prefetch) with the working values of each
  // slice.
  template <class Consume>
  HWY_INLINE void reconstruct(Consume consume) {
    dequantize(groups, dequantizer(), *spectrum);
    inverse_transform(view, basis(), *spectrum, consume);
  }

  // Calls compare(z, samples, decoded) for each slice. The places past the block's edges are equal in both.
  template <class Compare>
  HWY_INLINE void compare_with_samples(Compare compare) {
    reconstruct([&](int z, const Plane& plane, Prefetch& prefetch) HWY_ATTR {
      Tile<Sample> samples;
      Tile<Sample> decoded;
      store_values(plane, conversion, decoded.rows(), prefetch);
      compare(z, read_slice(view.field, view.slice[z], conversion.offset, samples), decoded.rows());
    });
  }
};

// Chooses the offset, the transform and the step, transforms the block and finds its contexts. Unless
// `keeps_zeros` is set, a coefficient whose level is 0 may be lost. Returns false to decline the block.
template <class Sample>
bool transform_and_find_contexts(const Coding& coding, bool keeps_zeros, AnsBlock<Sample>& block) {
  block.conversion.offset = choose_offset<Sample>(block.view, coding);
  block.header.has_offset = block.conversion.offset != 0;
  block.header.kind = ans::kind_for(coding.settings.transform);
  const float zero_steps = keeps_zeros ? 0 : 1 - block.quantizer(coding).rounding;
  if (coding.settings.transform == Transform::best) {
    const auto decision = decide_mode(block.view, block.conversion, block.spectrum, block.spectrum + 1);
    if (!decision) return false;
    block.header.kind = decision->best;
  } else if (!forward_transform(block.view, block.conversion, block.basis(), zero_steps, *block.spectrum)) {
    return false;
  }
  if (coding.quantization.bound > 0) {
    block.header.multiplier_code =
        choose_multiplier_code(*block.spectrum, block.conversion.scaling.to_steps, block.view.samples);
  }
  find_contexts(block.view, *block.spectrum, block.quantizer(coding), block.groups);
  return true;
}

// Returns the body's length in words. A result of `limit` or more means that the body is too long to keep.
template <class Sample>
uint32_t write_body(AnsBlock<Sample>& block, OutlierLists& lists, uint32_t* body, uint32_t limit) {
  uint32_t length = ans::lists_start(block.header, sizeof(Sample) / 4);
  if (block.header.has_offset != 0) ans::write_sample(body + 1, block.conversion.offset);
  lists.clear();
  if (block.quantization.bound > 0) {
    const auto bound = ans::Bound<Sample>::of(block.quantization.bound);
    block.compare_with_samples([&](int z, Rows<Sample> samples, Rows<Sample> decoded) HWY_ATTR {
      find_outliers(block.view.slice[z], z, samples, decoded, bound, lists);
    });
  } else {
    find_missing<Sample>(block.view, block.spectrum->missing_slices, lists);
  }
  length = write_outliers<Sample>(block.view, lists, block.header, body, length, limit);
  if (length < limit)
    length += entropy_encode(block.view, block.groups, block.header, body + length, limit - length);
  body[0] = ans::word_of(block.header);
  return length;
}

// A body that reaches the limit gives way to the raw samples.
inline CodedBlock coded_or_raw(uint32_t length, uint32_t limit) {
  return length < limit ? CodedBlock{uint16_t(length), 4 * length} : CodedBlock{raw_entry, 0};
}

template <class Sample>
std::optional<CodedBlock> encode_ans(const BlockView& view, const Coding& coding, uint32_t* body,
                                     AnsWorkspace& work) {
  constexpr uint32_t sample_words = sizeof(Sample) / 4;
  const uint32_t limit = ans::word_limit(view.samples * sample_words);
  if (is_constant<Sample>(view)) {
    const auto sample = sample_at<Sample>(view, 0, 0, 0);
    body[0] = ans::constant_kind;
    ans::write_sample(body + 1, sample);
    return ans::sample_bits(sample) == 0 ? CodedBlock{empty_entry, 0} : coded_or_raw(1 + sample_words, limit);
  }
  if (must_be_raw<Sample>(view, coding)) return CodedBlock{raw_entry, 0};
  AnsBlock<Sample> block(view, coding.quantization, work);
  if (!transform_and_find_contexts(coding, false, block)) return {};
  find_levels(*block.spectrum, block.quantizer(coding), block.groups);
  const uint32_t length = write_body(block, work.lists, body, limit);
  if (length == 1) return CodedBlock{empty_entry, 0};  // A header alone decodes to zeros.
  return coded_or_raw(length, limit);
}

// Returns the sum of the squared errors of a slice's finite samples, in the order of core/sums.hpp.
template <class Sample>
HWY_INLINE double slice_error(Rows<Sample> samples, Rows<Sample> decoded) {
  TreeTerms columns;
  for (int y = 0; y < side; ++y) {
    UNDULA_UNROLL
    for (int x = 0; x < side; x += lanes_in<double>) {
      const auto sample = load_as<double>(samples[y] + x);
      columns.add_squares(x, IfThenElseZero(are_finite(sample), sample - load_as<double>(decoded[y] + x)));
    }
  }
  return columns.tree_sum();
}

template <class Sample>
std::optional<double> ans_error(const BlockView& view, const Coding& coding, AnsWorkspace& work) {
  if (is_constant<Sample>(view)) return 0;
  const bool from_coefficients = ans::error_from_coefficients(coding, view.field.type);
  AnsBlock<Sample> block(view, coding.quantization, work);
  if (!transform_and_find_contexts(coding, from_coefficients, block)) return {};
  if (from_coefficients) {
    const float error =
        coefficient_error(*block.spectrum, block.groups, block.quantizer(coding), block.dequantizer());
    return ans::in_samples(error, block.conversion.scaling.up);
  }
  find_levels(*block.spectrum, block.quantizer(coding), block.groups);
  TreeTerms slices;
  block.compare_with_samples([&](int z, Rows<Sample> samples, Rows<Sample> decoded)
                                 HWY_ATTR { slices.at[z] = slice_error(samples, decoded); });
  return slices.tree_sum();
}

template <class Sample>
std::optional<double> ans_cost(const BlockView& view, const Coding& coding, AnsWorkspace& work) {
  if (is_constant<Sample>(view)) return 0;
  AnsBlock<Sample> block(view, coding.quantization, work);
  block.conversion.offset = choose_offset<Sample>(view, coding);
  const auto decision = decide_mode(view, block.conversion, block.spectrum, block.spectrum + 1);
  return decision ? std::optional<double>(decision->least_cost) : std::nullopt;
}

template <class Sample>
void fill_block(const BlockView& view, Sample sample) {
  Tile<Sample> tile;
  tile.fill(sample);
  for (int z = 0; z < view.slices; ++z) {
    view.ahead_of(z).finish();
    write_slice(view.field, view.slice[z], tile);
  }
}

// Reconstructs the samples, applies the outlier lists that start at `in`, and stores the result. Returns
// false if a list is malformed.
template <class Sample>
bool store_with_outliers(AnsBlock<Sample>& block, const uint32_t* in, OutlierLists& lists) {
  OutlierReader<Sample> outliers(lists, block.quantization.bound);
  if (!outliers.open(block.header, in)) return false;
  block.reconstruct([&](int z, const Plane& plane, Prefetch& prefetch) HWY_ATTR {
    if (block.header.lists == 0) return store_slice(block.view, z, block.conversion, plane, prefetch);
    Tile<Sample> tile;
    store_values(plane, block.conversion, tile.rows(), prefetch);
    outliers.apply(z, [&](int y, int x, auto result) HWY_ATTR { tile.at[y][x] = result(tile.at[y][x]); });
    write_slice(block.view.field, block.view.slice[z], tile);
  });
  return true;
}

// Reads up to a vector past the body. Returns false to decline the block, and then has not changed the
// window.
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
  block.header = ans::header_of(body[0]);
  if (!parts.valid) return false;
  if (block.header.has_offset != 0) {
    block.conversion.offset = ans::read_sample<Sample>(&body[1]);
    if (block.conversion.offset == 0 || !is_finite(block.conversion.offset)) return false;
  }
  return entropy_decode(view, block.header, body.data() + parts.rans_start, parts.half_words, block.groups) &&
         store_with_outliers(block, body.data() + ans::lists_start(block.header, sample_words), work.lists);
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
