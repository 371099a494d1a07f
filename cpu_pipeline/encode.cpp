#include <algorithm>
#include <cstring>

#include "core/sums.hpp"
#include "cpu_pipeline/pipeline.hpp"
#include "cpu_pipeline/uncoded_blocks.hpp"

namespace undula::cpu {

lapped::EncodedBlock Pipeline::code_body(const Field& field, const Coding& coding, bool wants_energy,
                                         uint32_t block, uint32_t* body, void* workspace) {
  if (coding.lapped)
    return lapped_.kernels().encode(lapped_.comparison(field), coding, wants_energy, block, lapped_.spectra(),
                                    body, workspace);
  return {kernels_for(coding.settings.codec)
              .call(&BlockKernels::encode, field, coding, block, body, workspace)
              .value(),
          0};
}

// Appends the block's record to the worker's, and notes its entry in the index.
void Pipeline::encode_block(const Source& source, const Coding& coding, uint32_t block, Worker& worker,
                            Record& record) {
  const Field& field = source.field;
  uint32_t* const checksum = worker.records + worker.used_words;
  uint32_t* const body = checksum + 1;
  const auto [coded, energy] =
      code_body(field, coding, source.measured_rms != nullptr, block, body, worker.workspace);
  record.energy = energy;
  index_[block] = coded.entry;
  record.source = reinterpret_cast<const std::byte*>(checksum);
  record.words = record_words(field.grid, field.type, block, coded.entry);
  record.payload_bytes = coded.payload_bytes;
  if (coded.entry == empty_entry) return;
  if (coded.entry == raw_entry) {
    gather_raw(field, block, reinterpret_cast<std::byte*>(body));
    record.payload_bytes = 4 * (record.words - 1);
  }
  *checksum = record_seed(block) + checksum_terms(body, record.words - 1);
  worker.used_words += record.words;
}

// Codes the first of these blocks, and returns their number. A batch ends early when a worker runs short of
// room.
uint32_t Pipeline::encode_batch(const Source& source, const Coding& coding, lapped::Span blocks) {
  pool_.clear_records();
  const uint32_t count = min(batch_blocks, blocks.size());
  return pool_.share(count, max_blocks_in_a_row, [&](Worker& worker, uint32_t begin, uint32_t end) {
    for (uint32_t i = begin; i < end; ++i)
      encode_block(source, coding, blocks.first + i, worker, records_[i]);
    return worker.used_words + max_blocks_in_a_row * max_record_words <= Worker::record_room;
  });
}

// The batch's records become bytes `begin` to `end` of the stream.
void Pipeline::pack_batch(uint32_t count, uint64_t begin, uint64_t end, const Destination& destination) {
  constexpr uint32_t longest_run = 32;
  const bool to_sink = destination.sink != nullptr;
  if (begin == end || (!to_sink && end > destination.buffer.size())) return;
  if (to_sink && packed_.size() < end - begin) packed_.resize(end - begin);
  std::byte* const target = to_sink ? packed_.data() : destination.buffer.data() + begin;
  pool_.for_each(count, longest_run, [&](Worker&, uint32_t i) {
    const Record& record = records_[i];
    std::memcpy(target + (record.offset - begin), record.source, 4 * size_t(record.words));
  });
  if (to_sink) (*destination.sink)(begin, {target, end - begin});
}

// Returns the stream's length, or nothing if the lapped transform must be given up.
std::optional<uint64_t> Pipeline::write_stream(const Source& source, const Coding& coding,
                                               const Destination& destination) {
  const Field& field = source.field;
  index_.resize(field.grid.blocks);
  Header header = header_for(source.shape, field.grid, field.type, coding);
  header.metadata = source.metadata;
  header.restoration = source.restoration;
  header.index = std::as_bytes(std::span(index_));
  uint64_t offset = header.records_offset();
  BlockSum energy;
  const bool complete = for_each_run(source, coding, Pass::encode, Measure::bytes, [&](lapped::Span blocks) {
    while (blocks.size() > 0) {
      const uint32_t count = encode_batch(source, coding, blocks);
      const uint64_t begin = offset;
      for (uint32_t i = 0; i < count; ++i) {
        Record& record = records_[i];
        energy.add(blocks.first + i, record.energy);
        record.offset = offset;
        offset += 4 * uint64_t(record.words);
        header.payload_bytes += record.payload_bytes;
      }
      const bool any_raw = std::ranges::count(std::span(index_).subspan(blocks.first, count), raw_entry) > 0;
      if (coding.lapped && (any_raw || offset > source.sizes().longest())) return false;
      pack_batch(count, begin, offset, destination);
      blocks.first += count;
      if (source.progress) source.progress(Pass::encode, blocks.first, field.grid.blocks);
    }
    return true;
  });
  if (!complete) return {};
  if (coding.lapped && source.measured_rms != nullptr)
    *source.measured_rms = root_mean_square({energy.total(), sample_count(source.shape)});
  write_preamble(header, preamble_);
  if (destination.sink != nullptr) {
    (*destination.sink)(0, std::as_bytes(std::span(preamble_)));
  } else if (offset <= destination.buffer.size()) {
    std::memcpy(destination.buffer.data(), preamble_.data(), 4 * preamble_.size());
  }
  return offset;
}

uint64_t Pipeline::encode(const Source& source, const Settings& settings, const Destination& destination) {
  pool_.size_for(source.field.grid.blocks);
  lapped_.forget();
  const Coding coding = choose_coding(source, settings);
  if (const auto bytes = write_stream(source, coding, destination)) return *bytes;
  return write_stream(source, lapped::fallback(coding, source.field.type), destination).value();
}

}  // namespace undula::cpu
