// The loop over blocks, for every CPU backend:
//
//   encode: statistics -> code blocks -> scan sizes -> pack stream
//   decode: walk the index -> verify and decode the window's blocks
//
// Both go in batches of at most 1,024 blocks, so working memory does not depend on the array. The lapped
// transform adds an outer loop over regions, whose stages are in lapped.hpp.
#pragma once

#include <vector>

#include "core/header.hpp"
#include "core/lapped/choices.hpp"
#include "core/progress.hpp"
#include "core/step_search.hpp"
#include "cpu_pipeline/kernels.hpp"
#include "cpu_pipeline/lapped.hpp"

namespace undula::cpu {

// The sink takes the stream if there is one. Otherwise the buffer does, as far as it fits.
struct Destination {
  std::span<std::byte> buffer = {};
  const Sink* sink = nullptr;
};

// A whole array to encode.
struct Source {
  Shape shape;
  Field field;
  Bytes metadata = {};
  double rms = -1;  // the caller's, or negative
  Progress progress = {};
  double* measured_rms = nullptr;  // written only if the stream is lapped
  Bytes restoration = {};
  // The energy that an SNR or a scale refers to, if some of the samples only fill gaps.
  std::optional<Energy> signal = {};

  StreamSizes sizes() const {
    return stream_sizes(shape, field.grid, field.type, restoration.size() + metadata.size());
  }
};

// Callers hold a DefaultFloatMode; the pool's threads set their own.
class Pipeline {
 public:
  // Without `simd`, the oracle takes every block. For `region_blocks`, see `LappedStages`.
  Pipeline(bool simd, int threads, uint32_t region_blocks = 0)
      : simd_(simd),
        pool_(threads),
        lapped_(pool_, lapped_kernels(simd), region_blocks),
        records_(batch_blocks) {}

  Energy measure_energy(const Field& field, const Progress& progress);
  // Returns the stream's length, also if it did not fit.
  uint64_t encode(const Source& source, const Settings& settings, const Destination& destination);
  // `header` comes from read_preamble(stream).
  void decode(const Header& header, Bytes stream, const Field& window, const Progress& progress);
  // Adds a plane or a volume to a whole image as it is decoded. The stream must pass `is_fusable`.
  void correlate(const Header& header, Bytes stream, const Field& image, const Correlation& correlation);

 private:
  static constexpr uint32_t batch_blocks = 1024;

  // A block of this batch: where its record is, and where that goes.
  struct Record {
    const std::byte* source;
    uint64_t offset;
    uint32_t block;
    uint32_t blocks;  // more than 1 for neighbours that are all empty
    uint32_t words, payload_bytes;
    double energy = 0;  // if the source asks for its RMS
  };

  Kernels kernels_for(Codec codec) const { return {codec, simd_}; }

  // Calls visit(blocks) for runs of blocks that cover the array in order, each once the kernels are ready for
  // it. It stops and returns false as soon as the lapped transform must be given up, or `visit` returns
  // false.
  template <class Visit>
  bool for_each_run(const Source& source, const Coding& coding, Pass pass, Measure measure,
                    const Visit& visit) {
    const Field& field = source.field;
    if (!coding.lapped) return visit(lapped::Span{0, field.grid.blocks});
    const bool decodes = lapped::compares_samples(coding, field.type, measure);
    for (const lapped::Region& region : lapped_.start_encoding(field, coding)) {
      const lapped::Span blocks = lapped::blocks_starting_in(field.grid, region);
      const auto pause = [&] {
        if (source.progress) source.progress(pass, blocks.first, field.grid.blocks);
      };
      if (blocks.size() > 0 && !(lapped_.prepare(field, coding, region, decodes, pause) && visit(blocks)))
        return false;
    }
    return true;
  }

  // statistics.cpp
  double measure_block(const Field& field, const Coding& coding, Measure measure, uint32_t block,
                       Worker& worker);
  double measure_blocks(const Source& source, const Coding& coding, Measure measure, BlockSample sample);
  bool lapped_wins(const Source& source, Coding coding);
  Coding choose_coding(const Source& source, const Settings& settings);

  // encode.cpp
  lapped::EncodedBlock code_body(const Field& field, const Coding& coding, bool wants_energy, uint32_t block,
                                 uint32_t* body, void* workspace);
  void encode_block(const Source& source, const Coding& coding, uint32_t block, Worker& worker,
                    Record& record);
  uint32_t encode_batch(const Source& source, const Coding& coding, lapped::Span blocks);
  std::optional<uint64_t> write_stream(const Source& source, const Coding& coding,
                                       const Destination& destination);
  void pack_batch(uint32_t count, uint64_t begin, uint64_t end, const Destination& destination);

  // decode.cpp
  void decode_record(const Header& header, const Field& window, const Record& record, Worker& worker) const;
  uint32_t gather_batch(const Header& header, const Field& window, uint32_t& block, const std::byte*& source);
  void decode_region(const Header& header, const Field& window, const lapped::Region& region,
                     const Correlation* correlation, const LappedStages::Pause& pause);
  void decode_lapped(const Header& header, Bytes stream, const Field& window, const Correlation* correlation,
                     const Progress& progress);

  bool simd_;
  ThreadPool pool_;
  LappedStages lapped_;
  std::vector<Record> records_;
  std::vector<uint16_t> index_;
  std::vector<const std::byte*> record_of_;  // each block of a lapped stream that is being decoded
  std::vector<uint32_t> preamble_;
  std::vector<std::byte> packed_;  // a batch's records, on their way to a sink
};

}  // namespace undula::cpu
