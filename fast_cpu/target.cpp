// The kernels of one instruction set, which the build chooses; see vectors.hpp.
// Twin: reference_cpu/kernels.cpp.
#include "fast_cpu/ans/codec.hpp"
#include "fast_cpu/kernels.hpp"
#include "fast_cpu/lapped/codec.hpp"
#include "fast_cpu/lapped/slices.hpp"
#include "fast_cpu/published/coders.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {
namespace {

struct PublishedWorkspace {
  Spectrum spectrum;
  SparseLevels sparse;
};

struct Workspace {
  // Decoders work on a copy, so that they may read whole vectors at its end.
  uint32_t body[max_coded_words + body_slack / 4];
  union {
    PublishedWorkspace published;
    AnsWorkspace ans;
  };
};
static_assert(sizeof(Workspace) <= levels_offset);

Workspace& work_in(void* workspace) { return *static_cast<Workspace*>(workspace); }

// Calls call(a sample of the field's type).
template <class Call>
HWY_INLINE auto with_type(const Field& field, Call call) {
  return field.type == SampleType::f32 ? call(float()) : call(double());
}

bool energy(const Field& field, uint32_t first, std::span<Energy> energies, void* /*workspace*/) {
  with_type(field, [&](auto sample) HWY_ATTR { block_energies<decltype(sample)>(field, first, energies); });
  return true;
}

std::optional<double> error(const Field& field, const Coding& coding, uint32_t block, void* workspace) {
  const BlockView view(field, block);
  return with_type(field, [&](auto sample) HWY_ATTR {
    return ans_error<decltype(sample)>(view, coding, work_in(workspace).ans);
  });
}

bool quantize_sparsely(const BlockView& view, double step, PublishedWorkspace& work) {
  return with_type(view.field, [&](auto sample) HWY_ATTR {
    return quantize_block<decltype(sample)>(view, step, work.spectrum, work.sparse.masks);
  });
}

bool quantize(const Field& field, double step, uint32_t block, Levels& levels, void* workspace) {
  PublishedWorkspace& work = work_in(workspace).published;
  if (!quantize_sparsely(BlockView(field, block), step, work)) return false;
  copy_levels({work.spectrum, field.grid.rank}, work.sparse.masks, levels);
  return true;
}

void reconstruct_sparsely(const BlockView& view, double step, PublishedWorkspace& work) {
  with_type(view.field, [&](auto sample) HWY_ATTR {
    reconstruct_block<decltype(sample)>(view, step, work.sparse, work.spectrum);
  });
}

void reconstruct(const Field& window, double step, uint32_t block, const Levels& levels, void* workspace) {
  PublishedWorkspace& work = work_in(workspace).published;
  list_levels(levels, work.sparse);
  reconstruct_sparsely(BlockView(window, block), step, work);
}

std::optional<double> cost(const Field& field, const Coding& coding, uint32_t block, void* workspace) {
  const BlockView view(field, block);
  return with_type(field, [&](auto sample) HWY_ATTR {
    return ans_cost<decltype(sample)>(view, coding, work_in(workspace).ans);
  });
}

std::optional<CodedBlock> encode_ans_block(const Field& field, const Coding& coding, uint32_t block,
                                           uint32_t* body, void* workspace) {
  const BlockView view(field, block);
  return with_type(field, [&](auto sample) HWY_ATTR {
    return encode_ans<decltype(sample)>(view, coding, body, work_in(workspace).ans);
  });
}

std::optional<CodedBlock> encode_published_block(const Field& field, const Coding& coding, uint32_t block,
                                                 uint32_t* body, void* workspace) {
  const BlockView view(field, block);
  PublishedWorkspace& work = work_in(workspace).published;
  if (!quantize_sparsely(view, coding.quantization.step, work)) {
    // The published coders store a block with a missing sample raw.
    return work.spectrum.missing_slices != 0 ? std::optional(CodedBlock{raw_entry, 0}) : std::nullopt;
  }
  const QuantizedLines lines = {work.spectrum, view.rank};
  auto* const out = reinterpret_cast<uint8_t*>(body);
  return encode_levels(row_of(coding.settings.codec).parts, view.slices, lines, work.sparse, out);
}

std::span<const uint32_t> padded_copy(std::span<const uint32_t> body, Workspace& work) {
  std::memcpy(work.body, body.data(), body.size_bytes());
  std::memset(work.body + body.size(), 0, body_slack);
  return {work.body, body.size()};
}

bool decode_ans_block(const Field& window, Codec /*codec*/, const Quantization& quantization, uint32_t block,
                      std::span<const uint32_t> body, void* workspace) {
  if (body.size() > max_coded_words) return false;
  Workspace& work = work_in(workspace);
  const BlockView view(window, block);
  return with_type(window, [&](auto sample) HWY_ATTR {
    return decode_ans<decltype(sample)>(view, quantization, padded_copy(body, work), work.ans);
  });
}

bool decode_published_block(const Field& window, Codec codec, const Quantization& quantization,
                            uint32_t block, std::span<const uint32_t> body, void* workspace) {
  if (body.size() > published::max_body_words(codec, window.grid.rank)) return false;
  PublishedWorkspace& work = work_in(workspace).published;
  const BlockView view(window, block);
  const auto* const in = reinterpret_cast<const uint8_t*>(padded_copy(body, work_in(workspace)).data());
  const bool valid = decode_levels(row_of(codec).parts, view.slices, in, in + body.size_bytes(), work.sparse);
  if (valid) reconstruct_sparsely(view, quantization.step, work);
  return valid;
}

// Calls call(the encoder of a lapped block).
template <class Call>
HWY_INLINE auto with_encoder(const Field& field, const Coding& coding, uint32_t block,
                             const lapped::EncoderSpectra& spectra, void* workspace, Call call) {
  AnsWorkspace& work = work_in(workspace).ans;
  if (field.grid.rank == 3) return call(LappedEncoder<false>(field, coding, block, spectra, work));
  return call(LappedEncoder<true>(field, coding, block, spectra, work));
}

double measure_lapped_block(const Field& field, const Coding& coding, Measure measure, uint32_t block,
                            const lapped::EncoderSpectra& spectra, void* workspace) {
  return with_encoder(field, coding, block, spectra, workspace,
                      [&](auto&& encoder) HWY_ATTR { return encoder.measure(measure); });
}

bool round_trip(const Field& field, const Coding& coding, uint32_t block, const lapped::Spectra& spectra,
                const lapped::Spectra& decoded, void* workspace) {
  return with_encoder(field, coding, block, {spectra, nullptr}, workspace,
                      [&](auto&& encoder) HWY_ATTR { return encoder.round_trip(decoded); });
}

lapped::EncodedBlock encode_lapped_block(const lapped::Comparison& comparison, const Coding& coding,
                                         bool wants_energy, uint32_t block,
                                         const lapped::EncoderSpectra& spectra, uint32_t* body,
                                         void* workspace) {
  return with_encoder(comparison.samples, coding, block, spectra, workspace, [&](auto&& encoder) HWY_ATTR {
    return encoder.encode(comparison, wants_energy, body);
  });
}

// A stream's index allows no body longer than `max_coded_words`.
void decode_lapped_block(const Field& window, const Quantization& quantization, uint32_t block,
                         std::span<const uint32_t> body, const lapped::Spectra& spectra, void* workspace) {
  Workspace& work = work_in(workspace);
  const auto decode = window.grid.rank == 3 ? decode_lapped<false> : decode_lapped<true>;
  decode(window, quantization, block, padded_copy(body, work), spectra, work.ans);
}

void apply_outliers(const Field& window, double bound, uint32_t block, std::span<const uint32_t> body,
                    void* workspace) {
  if (ans::header_of(body[0]).lists == 0) return;
  Workspace& work = work_in(workspace);
  with_type(window, [&](auto sample) HWY_ATTR {
    apply_lapped_lists<decltype(sample)>(BlockView(window, block), bound, padded_copy(body, work).data(),
                                         work.ans.lists);
  });
}

double sample_error(const Field& samples, const Field& decoded, uint32_t block) {
  return with_type(samples, [&](auto sample) HWY_ATTR {
    return lapped_sample_error<decltype(sample)>(BlockView(samples, block), BlockView(decoded, block));
  });
}

}  // namespace
}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace undula::fast {

extern const Target UNDULA_TARGET;
constinit const Target UNDULA_TARGET = {
    .name = UNDULA_TARGET_NAME,
    .ans = {HWY_NAMESPACE::energy, HWY_NAMESPACE::error, HWY_NAMESPACE::cost, HWY_NAMESPACE::encode_ans_block,
            HWY_NAMESPACE::decode_ans_block},
    .lapped = {.forward_slice = HWY_NAMESPACE::forward_lapped_slice,
               .inverse_slice = HWY_NAMESPACE::inverse_lapped_slice,
               .measure = HWY_NAMESPACE::measure_lapped_block,
               .round_trip = HWY_NAMESPACE::round_trip,
               .encode = HWY_NAMESPACE::encode_lapped_block,
               .decode = HWY_NAMESPACE::decode_lapped_block,
               .apply_outliers = HWY_NAMESPACE::apply_outliers,
               .sample_error = HWY_NAMESPACE::sample_error},
    .published = {HWY_NAMESPACE::energy, nullptr, nullptr, HWY_NAMESPACE::encode_published_block,
                  HWY_NAMESPACE::decode_published_block},
    .quantize = HWY_NAMESPACE::quantize,
    .reconstruct = HWY_NAMESPACE::reconstruct};

}  // namespace undula::fast
