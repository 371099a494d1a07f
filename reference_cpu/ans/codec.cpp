#include "reference_cpu/ans/codec.hpp"

#include <algorithm>

#include "core/ans/choices.hpp"
#include "core/failure.hpp"
#include "reference_cpu/ans/lists.hpp"
#include "reference_cpu/ans/quantizer.hpp"
#include "reference_cpu/energy.hpp"

namespace undula::reference {
namespace {

using namespace ans;

template <class Sample>
struct Workspace {
  Cube<Sample> samples, decoded;
  AnsBlock<Sample> block;
};
static_assert(sizeof(Workspace<double>) <= workspace_bytes);

constexpr CodedBlock raw_block = {raw_entry, 0};
constexpr CodedBlock empty_block = {empty_entry, 0};

CodedBlock coded_block(size_t words) { return {uint16_t(words), uint32_t(4 * words)}; }

template <class Sample>
bool all_alike(const BlockShape& shape, const Cube<Sample>& samples) {
  bool alike = true;
  shape.for_each_sample([&](int z, int y, int x) {
    alike = alike && sample_bits(samples.at[z][y][x]) == sample_bits(samples.at[0][0][0]);
  });
  return alike;
}

template <class Sample>
std::vector<uint32_t> coded_body(const BlockShape& shape, const Quantization& quantization,
                                 Workspace<Sample>& work) {
  Head& head = work.block.head;
  std::vector<uint32_t> body(lists_start(head, sizeof(Sample) / 4));
  if (head.has_offset != 0) write_sample(&body[1], work.block.offset);
  if (quantization.bound > 0) reconstruct_groups(shape, quantization, work.block, work.decoded);
  encode_lists(shape, work.samples, work.decoded, quantization.bound, head, body);
  const std::vector<uint32_t> stream = encode_groups(shape, work.block.groups, head);
  body.insert(body.end(), stream.begin(), stream.end());
  body[0] = word_of(head);
  return body;
}

template <class Sample>
CodedBlock encode(const Field& field, const Coding& coding, uint32_t block, uint32_t* body,
                  Workspace<Sample>& work) {
  const BlockShape shape(field.grid, block);
  const uint32_t limit = word_limit(raw_words(field.grid, field.type, block));
  load_block(field, block, work.samples);
  if (all_alike(shape, work.samples)) {
    const Sample sample = work.samples.at[0][0][0];
    if (sample_bits(sample) == 0) return empty_block;
    body[0] = constant_kind;
    write_sample(body + 1, sample);
    return 1 + sizeof(Sample) / 4 < limit ? coded_block(1 + sizeof(Sample) / 4) : raw_block;
  }
  if (coding.lossless || !quantize_groups(shape, coding, work.samples, work.block)) return raw_block;
  const std::vector<uint32_t> words = coded_body(shape, coding.quantization, work);
  if (words.size() == 1) return empty_block;
  if (words.size() >= limit) return raw_block;
  std::copy(words.begin(), words.end(), body);
  return coded_block(words.size());
}

template <class Sample>
double error(const Field& field, const Coding& coding, uint32_t block, Workspace<Sample>& work) {
  const BlockShape shape(field.grid, block);
  load_block(field, block, work.samples);
  if (all_alike(shape, work.samples) || !quantize_groups(shape, coding, work.samples, work.block)) return 0;
  if (error_from_coefficients(coding.settings, field.type)) {
    return coefficient_error(shape.rank, coding.quantization, work.block);
  }
  reconstruct_groups(shape, coding.quantization, work.block, work.decoded);
  return sum_of_squares([&](int z, int y, int x) {
    const Sample sample = work.samples.at[z][y][x];
    return shape.holds(z, y, x) && is_finite(sample) ? double(sample) - double(work.decoded.at[z][y][x])
                                                     : 0.0;
  });
}

template <class Sample>
void decode(const Field& window, const Quantization& quantization, uint32_t block,
            std::span<const uint32_t> body, Workspace<Sample>& work) {
  constexpr uint32_t sample_words = sizeof(Sample) / 4;
  if (is_constant(body.data(), body.size(), sample_words)) {
    std::ranges::fill(work.decoded.all(), read_sample<Sample>(&body[1]));
    return store_block(window, block, work.decoded);
  }
  const Parts parts = find_parts(body.data(), body.size(), sample_words);
  if (!parts.sound) throw Failure(Fault::corrupt, "damaged stream: a block's parts do not fit its length");
  const BlockShape shape(window.grid, block);
  const Head head = work.block.head = head_of(body[0]);
  work.block.offset = head.has_offset != 0 ? read_sample<Sample>(&body[1]) : 0;
  decode_groups(shape, head, body.data() + parts.rans_start, parts.half_words, work.block.groups);
  reconstruct_groups(shape, quantization, work.block, work.decoded);
  apply_lists(head, body.data() + lists_start(head, sample_words), quantization.bound, work.decoded);
  store_block(window, block, work.decoded);
}

template <class Call>
auto with_workspace(SampleType type, void* workspace, Call call) {
  return type == SampleType::f32 ? call(*static_cast<Workspace<float>*>(workspace))
                                 : call(*static_cast<Workspace<double>*>(workspace));
}

}  // namespace

CodedBlock encode_ans(const Field& field, const Coding& coding, uint32_t block, uint32_t* body,
                      void* workspace) {
  return with_workspace(field.type, workspace,
                        [&](auto& work) { return encode(field, coding, block, body, work); });
}

double ans_error(const Field& field, const Coding& coding, uint32_t block, void* workspace) {
  return with_workspace(field.type, workspace, [&](auto& work) { return error(field, coding, block, work); });
}

void decode_ans(const Field& window, const Quantization& quantization, uint32_t block,
                std::span<const uint32_t> body, void* workspace) {
  with_workspace(window.type, workspace,
                 [&](auto& work) { decode(window, quantization, block, body, work); });
}

}  // namespace undula::reference
