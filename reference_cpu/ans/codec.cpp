#include "reference_cpu/ans/codec.hpp"

#include <algorithm>
#include <memory>

#include "reference_cpu/ans/entropy.hpp"
#include "reference_cpu/ans/mode_decision.hpp"
#include "reference_cpu/ans/outliers.hpp"
#include "reference_cpu/ans/quantizer.hpp"
#include "reference_cpu/ans/statistics.hpp"
#include "reference_cpu/energy.hpp"
#include "reference_cpu/transform.hpp"

namespace undula::reference {
namespace {

using namespace ans;

// A block on its way through the stages. It is too large for a thread's stack.
template <class Sample>
struct AnsBlock {
  BlockShape shape;
  Quantization quantization;
  Scaling<Sample> scaling = Scaling<Sample>::of(quantization.step);
  BlockHeader header = {};
  Sample offset = 0;
  Groups groups = {};
  Cube<Sample> samples = {}, decoded = {};
  Cube<float> coefficients = {}, dequantized = {};

  AnsBlock(const Grid& grid, uint32_t block, const Quantization& numbers)
      : shape(grid, block), quantization(numbers) {}
};

// Puts the working values in the place of the coefficients. Returns false if they are too large for a
// transform.
template <class Sample>
bool load_values(const Coding& coding, const BlockStatistics<Sample>& statistics, AnsBlock<Sample>& block) {
  block.offset = statistics.range.offset(coding);
  block.header.has_offset = block.offset != 0;
  if (!statistics.range.fits(block.scaling, block.offset)) return false;
  block.shape.for_each_sample([&](int z, int y, int x) {
    const Sample sample = block.samples.at[z][y][x];
    block.coefficients.at[z][y][x] =
        is_finite(sample) ? block.scaling.load(sample - block.offset) : __builtin_nanf("");
  });
  return true;
}

// Takes the samples to their levels. Returns false if the block is not representable.
template <class Sample>
bool transform_and_quantize(const Coding& coding, const BlockStatistics<Sample>& statistics,
                            AnsBlock<Sample>& block) {
  if (!load_values(coding, statistics, block)) return false;
  const float to_steps = block.scaling.to_steps;
  Cube<float>& values = block.coefficients;
  block.header.kind =
      decide_mode(block.shape, coding.settings.transform, values, statistics.has_missing, to_steps).best;
  forward_transform(block.shape, basis_of(block.header.kind), values, statistics.has_missing);

  if (coding.quantization.bound > 0)
    block.header.multiplier_code = choose_multiplier_code(block.shape, block.coefficients, to_steps);
  const auto quantizer = Quantizer::of(coding.settings, to_steps, block.header.multiplier_code);
  return quantize(block.shape, quantizer, block.coefficients, block.groups);
}

template <class Sample>
void dequantize_block(AnsBlock<Sample>& block) {
  const auto dequantizer = Dequantizer::of(block.quantization, block.scaling.step, block.header);
  dequantize(block.shape, dequantizer, block.groups, block.dequantized);
}

// Takes the levels to the samples that they decode to, before any outlier list applies.
template <class Sample>
void reconstruct(AnsBlock<Sample>& block) {
  dequantize_block(block);
  Cube<float>& values = block.dequantized;
  inverse_transform(block.shape, basis_of(block.header.kind), values);
  for (int i = 0; i < block_samples; ++i)
    block.decoded.all()[i] = block.scaling.store(values.all()[i], block.offset);
}

template <class Sample>
std::vector<uint32_t> constant_body(Sample sample) {
  BitWriter out;
  out.write(constant_kind, 32);
  out.write(sample_bits(sample), 8 * sizeof(Sample));
  return out.words();
}

template <class Sample>
std::vector<uint32_t> coded_body(AnsBlock<Sample>& block) {
  const double bound = block.quantization.bound;
  BitWriter out;
  out.write(0, 32);  // the header is complete only at the end
  if (block.header.has_offset != 0) out.write(sample_bits(block.offset), 8 * sizeof(Sample));
  if (bound > 0) reconstruct(block);
  write_outliers(find_outliers(block.shape, block.samples, block.decoded, bound), block.header, out);
  std::vector<uint32_t> body = out.words();
  const std::vector<uint32_t> stream = entropy_encode(block.shape, block.groups, block.header);
  body.insert(body.end(), stream.begin(), stream.end());
  body[0] = word_of(block.header);
  return body;
}

template <class Sample>
CodedBlock encode_block(const Field& field, const Coding& coding, uint32_t number, uint32_t* room) {
  constexpr CodedBlock raw = {raw_entry, 0};
  constexpr CodedBlock empty = {empty_entry, 0};
  const auto block = std::make_unique<AnsBlock<Sample>>(field.grid, number, coding.quantization);
  load_block(field, block->shape, block->samples);
  const auto statistics = block_statistics(block->shape, block->samples);
  const Sample first = block->samples.at[0][0][0];
  if (statistics.constant && sample_bits(first) == 0) return empty;
  if (!statistics.constant &&
      (statistics.range.must_be_raw(coding) || !transform_and_quantize(coding, statistics, *block)))
    return raw;

  const std::vector<uint32_t> body = statistics.constant ? constant_body(first) : coded_body(*block);
  if (body.size() == 1) return empty;  // a header alone decodes to zeros
  if (body.size() >= word_limit(block->shape.sample_count() * sizeof(Sample) / 4)) return raw;
  std::ranges::copy(body, room);
  return {uint16_t(body.size()), uint32_t(4 * body.size())};
}

template <class Sample>
double block_error(const Field& field, const Coding& coding, uint32_t number) {
  const auto block = std::make_unique<AnsBlock<Sample>>(field.grid, number, coding.quantization);
  load_block(field, block->shape, block->samples);
  const auto statistics = block_statistics(block->shape, block->samples);
  if (statistics.constant || !transform_and_quantize(coding, statistics, *block)) return 0;
  if (error_from_coefficients(coding, field.type)) {
    dequantize_block(*block);
    return in_samples(coefficient_error(block->shape, block->coefficients, block->dequantized),
                      block->scaling.up);
  }
  reconstruct(*block);
  return sum_of_squares([&](int z, int y, int x) {
    const Sample sample = block->samples.at[z][y][x];
    const bool counts = block->shape.holds(z, y, x) && is_finite(sample);
    return counts ? double(sample) - double(block->decoded.at[z][y][x]) : 0.0;
  });
}

template <class Sample>
double least_cost(const Field& field, const Coding& coding, uint32_t number) {
  const auto block = std::make_unique<AnsBlock<Sample>>(field.grid, number, coding.quantization);
  load_block(field, block->shape, block->samples);
  const auto statistics = block_statistics(block->shape, block->samples);
  if (statistics.constant || !load_values(coding, statistics, *block)) return 0;
  return decide_mode(block->shape, Transform::best, block->coefficients, statistics.has_missing,
                     block->scaling.to_steps)
      .least_cost;
}

template <class Sample>
void decode_block(const Field& window, const Quantization& quantization, uint32_t number,
                  std::span<const uint32_t> body) {
  const auto block = std::make_unique<AnsBlock<Sample>>(window.grid, number, quantization);
  BitReader in(body);
  const auto read_sample = [&] { return sample_from_bits<Sample>(in.read(8 * sizeof(Sample))); };
  const BlockHeader header = block->header = header_of(in.read(32));
  if (header.kind > last_known_kind) throw LaterFormat("block kind " + std::to_string(header.kind));
  if (header.kind == lapped_kind) damaged("a lapped block lies in a stream that is not lapped");
  if (header.kind == constant_kind) {
    std::ranges::fill(block->decoded.all(), read_sample());
    if (word_of(header) != constant_kind || !in.rest().empty()) damaged("a constant block is malformed");
  } else {
    if (header.has_offset != 0) block->offset = read_sample();
    const auto outliers = read_outliers<Sample>(header, in);
    entropy_decode(block->shape, header, in.rest(), block->groups);
    reconstruct(*block);
    apply_outliers(outliers, quantization.bound, block->decoded);
  }
  store_block(window, block->shape, block->decoded);
}

}  // namespace

CodedBlock encode_ans(const Field& field, const Coding& coding, uint32_t block, uint32_t* body) {
  return field.type == SampleType::f32 ? encode_block<float>(field, coding, block, body)
                                       : encode_block<double>(field, coding, block, body);
}

double ans_error(const Field& field, const Coding& coding, uint32_t block) {
  return field.type == SampleType::f32 ? block_error<float>(field, coding, block)
                                       : block_error<double>(field, coding, block);
}

double ans_cost(const Field& field, const Coding& coding, uint32_t block) {
  return field.type == SampleType::f32 ? least_cost<float>(field, coding, block)
                                       : least_cost<double>(field, coding, block);
}

void decode_ans(const Field& window, const Quantization& quantization, uint32_t block,
                std::span<const uint32_t> body) {
  if (window.type == SampleType::f32) return decode_block<float>(window, quantization, block, body);
  decode_block<double>(window, quantization, block, body);
}

}  // namespace undula::reference
