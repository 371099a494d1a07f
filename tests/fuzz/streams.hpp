// Small streams of every codec and kind of block, and what it takes to carry a changed one past its
// checksums.
#pragma once

#include <cstring>

#include "api/plan.hpp"
#include "api/strided.hpp"
#include "core/codecs.hpp"
#include "core/failure.hpp"
#include "tests/support/fields.hpp"

namespace undula::fuzz {

using File = std::vector<std::byte>;

// A changed header may claim any size. Larger arrays reach no other code, and only slow the search.
constexpr uint64_t most_samples = uint64_t(1) << 17;
constexpr uint32_t most_blocks = 8;

template <class Sample = float>
File stream_of(fields::Content content, const Shape& shape, api::Options options) {
  options.threads = 1;
  const auto samples = fields::make<Sample>(content, shape);
  const SampleType type = sizeof(Sample) == 4 ? SampleType::f32 : SampleType::f64;
  return api::Plan(shape, type, options).encode({.data = samples.data()});
}

inline api::Options request(Codec codec, Quality quality, double value) {
  api::Options options;
  options.codec = codec;
  options.quality = quality;
  options.value = value;
  return options;
}

inline api::Options ans_by(Transform transform, Quality quality, double value) {
  api::Options options = request(Codec::ans, quality, value);
  options.transform = transform;
  return options;
}

inline api::Options lapped_at(Quality quality, double value) {
  return ans_by(Transform::lapped, quality, value);
}

inline void add_ans_seeds(const Shape& shape, std::vector<File>& seeds) {
  using enum fields::Content;
  seeds.push_back(stream_of(waves, shape, ans_by(Transform::wavelet, Quality::step, 0.5)));
  for (const fields::Content content : {spikes, constant, gaps})
    seeds.push_back(stream_of(content, shape, ans_by(Transform::best, Quality::max_error, 0.02)));
  seeds.push_back(stream_of<double>(plateau, shape, ans_by(Transform::best, Quality::max_error, 1e-3)));
}

// Each rank has faces along all its axes. The wide plane has four sections of flat groups, and a second
// block.
inline void add_lapped_seeds(std::vector<File>& seeds) {
  using enum fields::Content;
  for (const Shape& shape : {Shape{1, {1100}}, Shape{2, {34, 40}}, Shape{3, {2, 3, 50}}}) {
    seeds.push_back(stream_of(spikes, shape, lapped_at(Quality::max_error, 0.02)));
    seeds.push_back(stream_of<double>(gaps, shape, lapped_at(Quality::step, 0.3)));
  }
  seeds.push_back(stream_of(front, {3, {33, 34, 35}}, lapped_at(Quality::step, 1)));
  seeds.push_back(stream_of(waves, {2, {5, 1100}}, lapped_at(Quality::step, 1)));
  seeds.push_back(stream_of(waves, {3, {4, 5, 6}}, lapped_at(Quality::step, 1e-5)));
  // These two have components.
  seeds.push_back(stream_of(waves, {4, {3, 4, 34, 2}}, lapped_at(Quality::step, 0.5)));
  seeds.push_back(stream_of(waves, {4, {8, 8, 9, 2}}, request(Codec::octree, Quality::step, 2)));
}

inline File restoration_seed() {
  api::Options options = request(Codec::ans, Quality::max_error, 0.1);
  options.is_chunk = options.idempotent = true;
  const float samples[] = {1, -9999, 3, 1e20F, 4, -9999, 6, 1e20F};
  return api::Plan({2, {2, 4}}, SampleType::f32, options).encode({.data = samples});
}

// The gaps have a slanted outline, so the stream has a mask.
inline File mask_seed() {
  api::Options options = request(Codec::ans, Quality::step, 0.5);
  options.missing = {-9999};
  std::vector<float> samples(size_t(4) * 10 * 20);
  for (size_t i = 0; i < samples.size(); ++i) samples[i] = (i + i / 20 + i / 400) % 20 < 6 ? -9999 : 1;
  return api::Plan({3, {4, 10, 20}}, SampleType::f32, options).encode({.data = samples.data()});
}

// For each codec and rank: sparse levels, wide levels, and several blocks of doubles.
inline std::vector<File> stream_seeds() {
  using enum fields::Content;
  const Shape shapes[] = {{1, {1500}}, {2, {20, 70}}, {3, {9, 10, 12}}};
  const Shape longer[] = {{2, {2, 100}}, {3, {2, 9, 40}}, {3, {3, 4, 40}}};
  std::vector<File> seeds;
  for (const CodecRow& row : codec_table()) {
    for (int rank = row.least_rank; rank <= row.most_rank && row.codec != Codec::cvx; ++rank) {
      seeds.push_back(stream_of(waves, shapes[rank - 1], request(row.codec, Quality::step, 2)));
      seeds.push_back(stream_of(spikes, shapes[rank - 1], request(row.codec, Quality::step, 0.004)));
      api::Options batch = request(row.codec, Quality::step, 0.3);
      batch.rank = rank;
      seeds.push_back(stream_of<double>(front, longer[rank - 1], batch));
    }
  }
  for (const Shape& shape : shapes) add_ans_seeds(shape, seeds);
  add_lapped_seeds(seeds);
  // Only a block with many levels has many rANS lanes.
  seeds.push_back(stream_of(noise, {3, {32, 32, 32}}, request(Codec::ans, Quality::step, 0.3)));
  seeds.push_back(stream_of(waves, {3, {32, 32, 32}}, request(Codec::octree_ans, Quality::step, 0.3)));
  seeds.push_back(stream_of(gaps, {2, {3, 9}}, request(Codec::quadtree, Quality::step, 1)));
  seeds.push_back(restoration_seed());
  seeds.push_back(mask_seed());
  return seeds;
}

inline void put_word(File& file, uint64_t word, uint32_t value) { std::memcpy(&file[4 * word], &value, 4); }

inline void seal_preamble(File& stream, uint64_t words) {
  put_word(stream, checksum_word, 0);
  put_word(stream, checksum_word, checksum_terms(stream.data(), words));
}

// The input with checksums that agree, cut or padded to the length that its index claims. Throws a Failure if
// the header is refused, and is empty if it claims too much.
inline File sealed(Bytes input) {
  File stream(input.begin(), input.end());
  const uint64_t preamble = preamble_bytes(stream, stream.size());
  seal_preamble(stream, preamble / 4);
  const Header header = read_preamble(stream, UINT64_MAX);
  if (header.blocks > most_blocks || sample_count(header.shape) > most_samples) return {};
  File whole(header.stream_bytes);
  std::memcpy(whole.data(), stream.data(), min(whole.size(), stream.size()));
  const Grid grid = make_grid(header.shape, header.blocking());
  uint64_t at = preamble / 4;
  for (uint32_t block = 0; block < header.blocks; ++block) {
    const uint32_t words = record_words(grid, header.type, block, header.entry(block));
    if (words > 0) put_word(whole, at, record_seed(block) + checksum_terms(&whole[4 * at + 4], words - 1));
    at += words;
  }
  return whole;
}

// All but the first third of each axis.
inline Window inner_window(const Shape& shape) {
  Window window = whole(shape);
  for (int axis = 0; axis < shape.axes; ++axis) window.begin[axis] = shape.extent[axis] / 3;
  return window;
}

// The bytes of the samples, in memory of just their size, or none if the stream is refused. The
// stream's length also chooses whether it decodes to a window, and whether through the smallest scratch.
inline std::optional<File> samples_or_refusal(Bytes stream, api::Backend backend) {
  const Header header = api::inspect(stream);
  const Window window = stream.size() % 8 == 0 ? whole(header.shape) : inner_window(header.shape);
  File samples(sample_count(shape_of(window, header.shape.axes)) * sample_bytes(header.type));
  api::Options options;
  options.backend = backend;
  options.threads = 1;
  options.tuning.batch_blocks = stream.size() % 3 == 0 ? 1 : 0;
  try {
    api::Plan(header, options).decode(stream, {.data = samples.data(), .window = window});
  } catch (const LaterFormat&) {
    return {};
  } catch (const Failure& failure) {
    if (failure.fault() != Fault::corrupt) throw std::logic_error(failure.what());
    return {};
  }
  return samples;
}

}  // namespace undula::fuzz
