// This file takes one lapped block through the stages. Twin: reference_cpu/lapped/codec.cpp.
#pragma once

#include <string>

#include "core/failure.hpp"
#include "core/lapped/choices.hpp"
#include "core/lapped/kernels.hpp"
#include "fast_cpu/ans/codec.hpp"
#include "fast_cpu/lapped/blocks.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// Adds the outliers of a block to its body of one word. Returns the new length, or the limit if it would
// reach that.
template <class Sample>
uint32_t write_lapped_lists(const BlockView& view, const BlockView* decoded, double bound,
                            BlockHeader& header, uint32_t* body, OutlierLists& lists) {
  lists.clear();
  if (decoded == nullptr) find_missing<Sample>(view, ~0U >> (side - view.slices), lists);
  for (int z = 0; decoded != nullptr && z < view.slices; ++z) {
    Tile<Sample> tiles[2];
    view.ahead_of(z).finish();
    decoded->ahead_of(z).finish();
    find_outliers(view.slice[z], z, read_slice<Sample>(view.field, view.slice[z], 0, tiles[0]),
                  read_slice<Sample>(decoded->field, decoded->slice[z], 0, tiles[1]),
                  ans::Bound<Sample>::of(bound), lists);
  }
  return write_outliers<Sample>(view, lists, header, body, 1, lapped::word_limit);
}

// This is a block on its way through the encoder. Its public functions are those of `lapped::Kernels`.
template <bool Flat>
class LappedEncoder {
 public:
  LappedEncoder(const Field& field, const Coding& coding, uint32_t block,
                const lapped::EncoderSpectra& spectra, AnsWorkspace& work)
      : view_(field, block),
        coding_(coding),
        block_(block),
        spectra_(spectra),
        summary_(spectra.summaries != nullptr ? spectra.summaries + block : nullptr),
        units_(lapped::Units::of(coding, field.type)),
        work_(work) {
    header_.kind = ans::lapped_kind;
  }

  double measure(Measure wanted) {
    if (wanted == Measure::error) need_summary();
    transform(wanted == Measure::cost ? costless_steps : zero_steps());
    if (wanted == Measure::cost) return block_cost(spectrum(), units_.to_steps);
    return choose_contexts() ? squared_error() : lapped::measure_if_given_up(wanted);
  }

  bool round_trip(const lapped::Spectra& decoded) {
    transform(zero_steps());
    if (!choose_contexts()) return false;
    find_levels<Flat>(spectrum(), quantizer(), work_.groups);
    const float step = lapped::decoder_step(coding_.quantization, view_.field.type);
    dequantize<Flat>(work_.groups, ans::Dequantizer::of(coding_.quantization, step, header_), spectrum());
    inverse_block(view_.field.grid, block_, spectrum(), decoded);
    return true;
  }

  lapped::EncodedBlock encode(const lapped::Comparison& comparison, bool wants_energy, uint32_t* body) {
    if (wants_energy) need_summary();
    transform(zero_steps());
    const double energy = wants_energy ? ans::in_samples(sum_of_lines(line_energies()), units_.up) : 0;
    if (!choose_contexts()) return {{raw_entry, 0}, energy};
    find_levels<Flat>(spectrum(), quantizer(), work_.groups);
    uint32_t length = write_lists(comparison, body);
    if (length < lapped::word_limit)
      length +=
          entropy_encode<Flat>(view_, work_.groups, header_, body + length, lapped::word_limit - length);
    body[0] = ans::word_of(header_);
    // A header alone decodes to zeros.
    return {length == 1 ? CodedBlock{empty_entry, 0} : coded_or_raw(length, lapped::word_limit), energy};
  }

 private:
  Spectrum& spectrum() const { return work_.spectra[0]; }
  ans::Quantizer quantizer() const {
    return ans::Quantizer::of(coding_.settings, units_.to_steps, header_.multiplier_code);
  }
  // A coefficient of no more steps than this has a level of 0. The margin is far more than the rounding
  // errors.
  float zero_steps() const { return 0.99F * (1 - quantizer().rounding); }

  // A coefficient of no more than `steps` steps may come out as zero.
  void transform(float steps) {
    largest_ =
        ForwardBlock(steps * units_.step, spectrum(), summary_).run(view_.field.grid, block_, spectra_);
  }

  void need_summary() {
    own_summary_.is_set = false;
    if (summary_ == nullptr) summary_ = &own_summary_;
  }

  // A line's energy is also its error, for as long as its levels are all 0.
  Plane line_energies() const {
    Plane energies;
    for (int chunk = 0; chunk < chunks; ++chunk)
      std::memcpy(energies.chunk[chunk].at, summary_->energies + first_line_of(chunk, 0), sizeof(Bundle::at));
    return energies;
  }

  // Chooses the step and finds the contexts. Returns false if a level is not representable.
  bool choose_contexts() {
    if (coding_.quantization.bound > 0)
      header_.multiplier_code = choose_multiplier_code(spectrum(), units_.to_steps, view_.samples);
    if (!representable(quantizer().steps(largest_))) return false;
    find_contexts<Flat>(view_, spectrum(), quantizer(), work_.groups);
    return true;
  }

  double squared_error() const {
    const auto dequantizer = ans::Dequantizer::of(coding_.quantization, units_.step, header_);
    return ans::in_samples(
        coefficient_error<Flat>(spectrum(), work_.groups, quantizer(), dequantizer, line_energies()),
        units_.up);
  }

  uint32_t write_lists(const lapped::Comparison& comparison, uint32_t* body) {
    const double bound = coding_.quantization.bound;
    const auto write =
        view_.field.type == SampleType::f32 ? write_lapped_lists<float> : write_lapped_lists<double>;
    if (bound > 0) {
      const BlockView decoded(comparison.decoded, block_);
      return write(view_, &decoded, bound, header_, body, work_.lists);
    }
    return comparison.met_missing ? write(view_, nullptr, bound, header_, body, work_.lists) : 1;
  }

  BlockView view_;
  const Coding& coding_;
  uint32_t block_;
  const lapped::Spectra& spectra_;
  lapped::BlockSummary* summary_;
  lapped::BlockSummary own_summary_;
  lapped::Units units_;
  AnsWorkspace& work_;
  BlockHeader header_ = {};
  float largest_ = 0;
};

// Reads up to a vector past the body. The outlier lists are only passed over, and `apply_lapped_lists` checks
// them.
template <bool Flat>
void decode_lapped(const Field& window, const Quantization& quantization, uint32_t block,
                   std::span<const uint32_t> body, const lapped::Spectra& spectra, AnsWorkspace& work) {
  const BlockHeader header = ans::header_of(body[0]);
  if (header.kind > ans::last_known_kind) throw LaterFormat("block kind " + std::to_string(header.kind));
  if (!ans::is_coded(header, true)) damaged("a block of a lapped stream is not lapped");
  const ans::Parts parts = ans::find_parts(body.data(), body.size(), sample_bytes(window.type) / 4, true);
  if (!parts.valid) damaged("a block's parts do not fit its header and its length");
  if (!entropy_decode<Flat>(BlockView(window, block), header, body.data() + parts.rans_start,
                            parts.half_words, work.groups))
    damaged("a block's rANS stream is malformed");
  dequantize<Flat>(
      work.groups,
      ans::Dequantizer::of(quantization, lapped::decoder_step(quantization, window.type), header),
      work.spectra[0]);
  inverse_block(window.grid, block, work.spectra[0], spectra);
}

// Takes a body that `decode_lapped` has accepted, and reads one word past it.
template <class Sample>
void apply_lapped_lists(const BlockView& view, double bound, const uint32_t* body, OutlierLists& lists) {
  OutlierReader<Sample> outliers(lists, bound);
  if (!outliers.open(ans::header_of(body[0]), body + 1)) damaged("a block's list of samples is malformed");
  for (int z = 0; z < view.slices; ++z) {
    const SliceView& slice = view.slice[z];
    if (!slice.visible()) continue;
    outliers.apply(z, [&](int y, int x, auto result) HWY_ATTR {
      if (!slice.in_place && !slice.holds(y, x)) return;
      const Sample sample = result(sample_at<Sample>(view, z, y, x));
      std::memcpy(address_of<Sample>(view.field, slice, y, x), &sample, sizeof sample);
    });
  }
}

template <class Sample>
double lapped_sample_error(const BlockView& view, const BlockView& decoded) {
  TreeTerms slices;
  for (int z = 0; z < view.slices; ++z) {
    Tile<Sample> tiles[2];
    view.ahead_of(z).finish();
    decoded.ahead_of(z).finish();
    slices.at[z] = slice_error(read_slice<Sample>(view.field, view.slice[z], 0, tiles[0]),
                               read_slice<Sample>(decoded.field, decoded.slice[z], 0, tiles[1]));
  }
  return slices.tree_sum();
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
