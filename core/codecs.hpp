// The table of codecs. A codec is one row, and every backend reads that row to find the stages that it runs.
#pragma once

#include <span>
#include <string_view>

#include "core/settings.hpp"
#include "core/transforms/basis.hpp"

namespace undula {

// The codecs of one family share a quantizer and the kernels around it.
enum class Family : uint8_t {
  published,  // one transform, the truncating quantizer, and a coder that is put together from parts
  ans,        // a choice of transforms, a dead-zone quantizer, and rANS under a context model
  cvx,        // CvxCompress's own container and blocks
};

// How a published coder says which levels are not zero.
enum class SignificancePart : uint8_t {
  line_runs,       // run-length tokens that start anew in each line
  segment_runs,    // run-length tokens in segments of 128 bytes
  flat_masks,      // a mask for every line
  occupied_masks,  // a bit for every line, and a mask for each line that has a level
  octree,
  quadtree,
};

// How a published coder stores the levels that are not zero.
enum class ValuePart : uint8_t {
  tokens,                // among the run-length tokens
  block_width,           // in as many bytes as the block's largest level needs
  line_widths,           // with a width for every line
  occupied_line_widths,  // with a width for each line that has a level
  pfor,                  // patched frame of reference: low bytes for all levels, high bytes for exceptions
};

struct PublishedParts {
  Basis basis;
  SignificancePart significance;
  ValuePart values;
  bool byte_rans = false;  // whether the coded bytes then pass through rANS
};

struct CodecRow {
  Codec codec;
  std::string_view name;
  Family family;
  PublishedParts parts = {};  // only the published family has any
  int least_rank = 3;         // the fewest and the most axes that a block may span
  int most_rank = 3;
  bool on_gpu = true;          // every codec runs on both CPU backends
  uint8_t format_version = 1;  // the first version of the stream format that has this codec

  // The published coders take a step alone. `ans` also takes an SNR, a bound and a ratio.
  bool meets_targets() const { return family == Family::ans; }
  bool takes_rank(int rank) const { return rank >= least_rank && rank <= most_rank; }
};

std::span<const CodecRow> codec_table();
// Returns null for a number that is no codec.
const CodecRow* find_codec(Codec codec);
// Throws for a number that is no codec.
const CodecRow& row_of(Codec codec);

}  // namespace undula
