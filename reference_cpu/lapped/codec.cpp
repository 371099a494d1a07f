// The `ans` codec for one lapped block: the order of its stages. Its body is laid out like any other coded
// one.
//
//   encode: slices -> blocks -> quantizer -> outliers -> entropy coder
//   decode: entropy coder -> quantizer -> blocks -> slices -> outliers
#include <algorithm>
#include <memory>

#include "core/lapped/choices.hpp"
#include "reference_cpu/ans/entropy.hpp"
#include "reference_cpu/ans/mode_decision.hpp"
#include "reference_cpu/ans/outliers.hpp"
#include "reference_cpu/ans/quantizer.hpp"
#include "reference_cpu/energy.hpp"
#include "reference_cpu/kernels.hpp"
#include "reference_cpu/lapped/blocks.hpp"
#include "reference_cpu/lapped/slices.hpp"

namespace undula::reference {
namespace {

using lapped::Spectra;

// A block on its way through the stages. It is too large for a thread's stack.
struct LappedBlock {
  BlockShape shape;
  ans::BlockHeader header = {};
  Groups groups = {};
  Cube<float> coefficients = {}, dequantized = {};

  LappedBlock(const Grid& grid, uint32_t block) : shape(grid, block) {
    header.kind = ans::lapped_kind;
    groups.grouping = ans::Grouping::of(ans::lapped_kind, grid.rank);
  }

  // Returns false if a level is not representable.
  bool find_levels(const Coding& coding, float to_steps) {
    if (coding.quantization.bound > 0)
      header.multiplier_code = choose_multiplier_code(shape, coefficients, to_steps);
    return quantize(shape, ans::Quantizer::of(coding.settings, to_steps, header.multiplier_code),
                    coefficients, groups);
  }

  void find_dequantized(const Quantization& quantization, float step) {
    dequantize(shape, ans::Dequantizer::of(quantization, step, header), groups, dequantized);
  }
};

std::unique_ptr<LappedBlock> transformed(const Grid& grid, uint32_t number, const Spectra& spectra) {
  auto block = std::make_unique<LappedBlock>(grid, number);
  forward_block(grid, number, spectra, block->coefficients);
  return block;
}

template <class Sample>
std::unique_ptr<Cube<Sample>> samples_of(const Field& field, const BlockShape& shape) {
  auto samples = std::make_unique<Cube<Sample>>();
  load_block(field, shape, *samples);
  return samples;
}

double measure(const Field& field, const Coding& coding, Measure wanted, uint32_t number,
               const lapped::EncoderSpectra& spectra, void* /*workspace*/) {
  const auto units = lapped::Units::of(coding, field.type);
  const auto block = transformed(field.grid, number, spectra);
  if (wanted == Measure::cost) return block_cost(block->coefficients, units.to_steps);
  if (!block->find_levels(coding, units.to_steps)) return lapped::measure_if_given_up(wanted);
  block->find_dequantized(coding.quantization, units.step);
  return ans::in_samples(coefficient_error(block->shape, block->coefficients, block->dequantized), units.up);
}

bool round_trip(const Field& field, const Coding& coding, uint32_t number, const Spectra& spectra,
                const Spectra& decoded, void* /*workspace*/) {
  const auto block = transformed(field.grid, number, spectra);
  if (!block->find_levels(coding, lapped::Units::of(coding, field.type).to_steps)) return false;
  block->find_dequantized(coding.quantization, lapped::decoder_step(coding.quantization, field.type));
  inverse_block(field.grid, number, block->dequantized, decoded);
  return true;
}

template <class Sample>
void write_lists(const lapped::Comparison& comparison, double bound, LappedBlock& block, BitWriter& out) {
  const auto samples = samples_of<Sample>(comparison.samples, block.shape);
  const auto decoded = samples_of<Sample>(bound > 0 ? comparison.decoded : comparison.samples, block.shape);
  write_outliers(find_outliers(block.shape, *samples, *decoded, bound), block.header, out);
}

lapped::EncodedBlock encode(const lapped::Comparison& comparison, const Coding& coding, bool wants_energy,
                            uint32_t number, const lapped::EncoderSpectra& spectra, uint32_t* room,
                            void* /*workspace*/) {
  const Field& field = comparison.samples;
  const auto units = lapped::Units::of(coding, field.type);
  const auto block = transformed(field.grid, number, spectra);
  // Nothing is dequantized yet, so the error is the energy.
  const double energy =
      wants_energy ? ans::in_samples(coefficient_error(block->shape, block->coefficients, block->dequantized),
                                     units.up)
                   : 0;
  if (!block->find_levels(coding, units.to_steps)) return {{raw_entry, 0}, energy};

  BitWriter out;
  out.write(0, 32);  // the header is complete only at the end
  const auto write = field.type == SampleType::f32 ? write_lists<float> : write_lists<double>;
  write(comparison, coding.quantization.bound, *block, out);
  std::vector<uint32_t> body = out.words();
  const std::vector<uint32_t> stream = entropy_encode(block->shape, block->groups, block->header);
  body.insert(body.end(), stream.begin(), stream.end());
  body[0] = ans::word_of(block->header);

  if (body.size() == 1) return {{empty_entry, 0}, energy};  // a header alone decodes to zeros
  if (body.size() >= lapped::word_limit) return {{raw_entry, 0}, energy};
  std::ranges::copy(body, room);
  return {{uint16_t(body.size()), uint32_t(4 * body.size())}, energy};
}

void decode(const Field& window, const Quantization& quantization, uint32_t number,
            std::span<const uint32_t> body, const Spectra& spectra, void* /*workspace*/) {
  const auto block = std::make_unique<LappedBlock>(window.grid, number);
  BitReader in(body);
  const ans::BlockHeader header = block->header = ans::header_of(in.read(32));
  if (header.kind > ans::last_known_kind) throw LaterFormat("block kind " + std::to_string(header.kind));
  if (header.kind != ans::lapped_kind || header.has_offset != 0)
    damaged("a block of a lapped stream is not lapped");
  // The lists are only passed over here. They apply once the samples are complete.
  window.type == SampleType::f32 ? void(read_outliers<float>(header, in))
                                 : void(read_outliers<double>(header, in));
  entropy_decode(block->shape, header, in.rest(), block->groups);
  block->find_dequantized(quantization, lapped::decoder_step(quantization, window.type));
  inverse_block(window.grid, number, block->dequantized, spectra);
}

template <class Sample>
void apply_lists(const Field& window, double bound, uint32_t number, std::span<const uint32_t> body) {
  const BlockShape shape(window.grid, number);
  BitReader in(body);
  const ans::BlockHeader header = ans::header_of(in.read(32));
  const auto samples = samples_of<Sample>(window, shape);
  apply_outliers(read_outliers<Sample>(header, in), bound, *samples);
  store_block(window, shape, *samples);
}

template <class Sample>
double sample_error(const Field& field, const Field& decoded_field, uint32_t number) {
  const BlockShape shape(field.grid, number);
  const auto samples = samples_of<Sample>(field, shape);
  const auto decoded = samples_of<Sample>(decoded_field, shape);
  return sum_of_squares([&](int z, int y, int x) {
    const Sample sample = samples->at[z][y][x];
    return is_finite(sample) ? double(sample) - double(decoded->at[z][y][x]) : 0.0;
  });
}

}  // namespace

const lapped::Kernels& lapped_kernels() {
  static constexpr lapped::Kernels all = {
      .forward_slice = forward_slice,
      .inverse_slice = inverse_slice,
      .measure = measure,
      .round_trip = round_trip,
      .encode = encode,
      .decode = decode,
      .apply_outliers =
          [](const Field& window, double bound, uint32_t block, std::span<const uint32_t> body, void*) {
            (window.type == SampleType::f32 ? apply_lists<float> : apply_lists<double>)(window, bound, block,
                                                                                        body);
          },
      .sample_error =
          [](const Field& field, const Field& decoded, uint32_t block) {
            return (field.type == SampleType::f32 ? sample_error<float>
                                                  : sample_error<double>)(field, decoded, block);
          }};
  return all;
}

}  // namespace undula::reference
