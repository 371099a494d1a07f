// The loop over blocks, for every CPU backend:
//
//   encode: statistics -> code blocks -> scan sizes -> pack stream
//   decode: walk the index -> verify and decode the window's blocks
//
// Both go in batches of at most 1,024 blocks, so working memory does not depend on the array.
#pragma once

#include <vector>

#include "core/header.hpp"
#include "core/progress.hpp"
#include "core/snr_search.hpp"
#include "cpu_pipeline/kernels.hpp"
#include "cpu_pipeline/thread_pool.hpp"

namespace undula::cpu {

// The sink takes the stream if there is one. Otherwise the buffer does, as far as it fits.
struct Destination {
  std::span<std::byte> buffer = {};
  const Sink* sink = nullptr;
};

// Callers hold a DefaultFloatMode; the pool's threads set their own.
class Pipeline {
 public:
  // Without `simd`, the oracle takes every block.
  Pipeline(bool simd, int threads) : simd_(simd), pool_(threads), records_(batch_blocks) {}

  Energy measure_energy(const Field& field, const Progress& progress);
  // `rms` is the caller's, or negative.
  Coding choose_coding(const Field& field, const Settings& settings, double rms, const Progress& progress);
  // Returns the stream's length, also if it did not fit.
  uint64_t encode(const Shape& shape, const Field& field, const Coding& coding, Bytes metadata,
                  const Destination& destination, const Progress& progress);
  // `header` comes from read_preamble(stream).
  void decode(const Header& header, Bytes stream, const Field& window, const Progress& progress);

 private:
  static constexpr uint32_t batch_blocks = 1024;

  // A block of this batch: where its record is, and where that goes.
  struct Record {
    const std::byte* source;
    uint64_t offset;
    uint32_t block;
    uint32_t blocks;  // more than 1 for neighbours that are all empty
    uint32_t words, payload_bytes;
  };

  Kernels kernels_for(Codec codec) const { return {codec, simd_}; }

  double measure_error(const Field& field, const SnrSearch& search, const Progress& progress);
  void encode_block(const Field& field, const Coding& coding, uint32_t block, Worker& worker, Record& record);
  uint32_t encode_batch(const Field& field, const Coding& coding, uint32_t first);
  void pack_batch(uint32_t count, uint64_t begin, uint64_t end, const Destination& destination);
  void decode_record(const Header& header, const Field& window, const Record& record, Worker& worker) const;
  uint32_t gather_batch(const Header& header, const Field& window, uint32_t& block, const std::byte*& source);

  bool simd_;
  ThreadPool pool_;
  std::vector<Record> records_;
  std::vector<uint16_t> index_;
  std::vector<uint32_t> preamble_;
  std::vector<std::byte> packed_;  // a batch's records, on their way to a sink
};

}  // namespace undula::cpu
