// The stages that all codecs share, and the arguments that their kernels take. Each function only enqueues
// its kernel, and all pointers are device memory.
#pragma once

#include "core/step_search.hpp"
#include "gpu/batch.hpp"
#include "gpu/launcher.hpp"
#include "gpu/platform/configs.hpp"

namespace undula::gpu {

// What a launch needs to know of the GPU.
struct Machine {
  Config config;
  Tuning tuning;  // with the defaults filled in
  uint32_t compute_units;

  // Whether the transforms keep a whole block in LDS. The paths of sm_90 build on that.
  bool has_large_lds() const { return tuning.slab_planes == side; }
};

// What one kernel of a call leaves for the next.
struct Control {
  Outcome outcome;  // unless the caller gave a place for it
  Coding coding;    // for an encoder whose step depends on the data; a decoder uses its quantization
  StepSearch search;
  uint32_t search_done;
  uint32_t already_quantized;  // whether the scratch holds the levels of the search's result
  uint64_t words;              // of the stream, up to the end of this batch
  uint64_t batch_start;        // in words
  uint64_t payload_bytes;
  uint32_t batch_words;  // how many to pack; 0 if they do not fit
  uint32_t header_valid;
  uint32_t coded_count, uncoded_count;  // the lengths of the two lists of `SortedBlocks`
  uint32_t has_outliers;
  uint32_t lapped_flags;  // `lapped::SliceFlags`, and `not_representable`
};

// This flag says that an encoder, on its way to decode its own lapped levels, met one that needs 32 bits.
constexpr uint32_t not_representable = 1U << 8;

// Why an encoder reads a batch, which also says where its step comes from.
enum class Purpose : uint8_t {
  encode_at_host_step,    // the step is that of `Source::coding`
  encode_at_device_step,  // an earlier kernel has left the step in `Control::coding`
  encode_after_search,    // likewise, but the search's last trial may already have left the levels
  trial,                  // the kernels measure the search's trial step
  choice,                 // they measure the cost of their transform at that step, or at the stream's
};

// All kernels of a call are enqueued before the first has run. That includes every trial of a search, and
// those of both the lapped transform and the block transforms. So a kernel first asks its gate whether it is
// needed.
struct Gate {
  const Control* control;
  Purpose purpose;
  bool lapped;           // the transform that the kernel belongs to
  bool settled = false;  // whether the control was written before the kernel that precedes this one began

  // The gate of a decoder's kernel, which is open if the stream has that transform. The entropy
  // decoder runs between the index, which writes the control, and such a kernel.
  static Gate of_decoder(const Control* control, bool lapped) {
    return {control, Purpose::encode_at_device_step, lapped, true};
  }

  UNDULA_SHARED bool is_closed() const {
    if (purpose == Purpose::encode_at_host_step) return false;
    const bool measures = purpose == Purpose::trial || purpose == Purpose::choice;
    if (measures && control->search_done != 0) return true;
    return purpose != Purpose::choice && control->coding.lapped != lapped;
  }

  UNDULA_SHARED bool is_known_closed() const { return settled && is_closed(); }

  // The same as `is_closed`, for the kernels that lead up to the levels.
  UNDULA_SHARED bool is_closed_to_quantizer() const {
    return is_closed() || (purpose == Purpose::encode_after_search && control->already_quantized != 0);
  }
};

// The blocks of a batch that an encoder reads.
struct Source {
  Field field;
  uint32_t first, count;  // these number the blocks within `sample`
  Purpose purpose;
  Coding coding;  // its settings and `lapped` hold for every purpose
  Control* control;
  double* measures;                  // a trial or a choice writes one for each block of `sample`
  Measure measure = Measure::bytes;  // that of a pass which writes bodies
  BlockSample sample = {0, 1};
  bool wants_energy = false;  // a lapped pass that writes bodies then has each block's energy as its measure

  UNDULA_SHARED Gate gate() const { return {control, purpose, coding.lapped}; }
  UNDULA_SHARED bool writes_bodies() const { return measure == Measure::bytes; }

  UNDULA_SHARED Coding current_coding() const {
    Coding current = coding;
    if (purpose != Purpose::encode_at_host_step) {
      current.quantization.step = control->coding.quantization.step;
      current.quantization.bound = control->coding.quantization.bound;
      current.lossless = control->coding.lossless;
    }
    return current;
  }

  UNDULA_SHARED uint32_t block(uint32_t local) const {
    return sample.stride > 1 ? sample.block(first + local) : first + local;
  }
};

// The local numbers of the blocks that a decoder writes.
struct SortedBlocks {
  uint32_t* coded;    // those that have a body for the coder
  uint32_t* uncoded;  // those that are empty, constant or raw
};

// The blocks of a batch that a decoder writes.
struct Target {
  Field window;
  DecodeBatch batch;
  SortedBlocks sorted;
  Control* control;
};

// The header of the plan's streams with their shape, as far as the host knows it.
struct HeaderWords {
  uint32_t words[metadata_start(max_axes)];
  int axes;

  // Returns words[i]. A variable index into a kernel's arguments would move them all to scratch memory.
  UNDULA_SHARED uint32_t word(int i) const {
    uint32_t found = 0;
    UNDULA_UNROLL
    for (int k = 0; k < int(metadata_start(max_axes)); ++k) found |= k == i ? words[k] : 0;
    return found;
  }
};

// The stream that an encoder writes, and the scratch on the way there.
struct Packing {
  HeaderWords header;
  uint32_t* stream;
  uint64_t capacity;  // in words
  const uint8_t* metadata;
  uint32_t metadata_bytes;
  uint32_t* offsets;  // [local], and one more: where each record starts, in words from the batch's start
  uint64_t* sums;     // [local]: a record's checksum so far, and in the low half how many words that covers
  uint32_t* raw;      // [local][32768 samples]
  Control* control;
  Outcome* outcome;
  uint64_t longest_lapped;  // in words: past this, the lapped transform is given up

  UNDULA_SHARED uint64_t index_word() const { return index_start(header.axes, metadata_bytes); }
  UNDULA_SHARED uint64_t preamble_words(const Grid& grid) const {
    return records_start(header.axes, metadata_bytes, grid.blocks);
  }
};

// energy.hip
void measure_energies(const Launcher& launcher, const Field& field, Energy* energies);
void write_rms(const Launcher& launcher, const Energy* energies, uint32_t blocks, double* rms);
void write_lapped_rms(const Launcher& launcher, const Source& source, uint64_t samples, double* rms);

// step.hip: these leave the coding in `Control::coding`. One of the first four starts a call.
void step_from_host(const Launcher& launcher, const Coding& coding, Control* control);
void step_from_rms(const Launcher& launcher, SampleType type, const Settings& settings, const double* rms,
                   Control* control);
// This fits a pointwise bound to the spacing of the samples.
void step_from_probes(const Launcher& launcher, const Field& field, const Settings& settings,
                      Control* control);
// For an SNR or a ratio, this starts the search.
void step_from_energies(const Launcher& launcher, SampleType type, StreamSizes sizes, const Energy* energies,
                        const Settings& settings, Control* control);
// Each of the two arrays has the costs of `count` blocks.
void choose_transform(const Launcher& launcher, const double* block_costs, const double* lapped_costs,
                      uint32_t count, Control* control);
// Turns the sizes of a trial's bodies into its measures.
void measure_records(const Launcher& launcher, const Source& source, const EncodeBatch& batch);
// `one_batch` says that the scratch holds the levels of all blocks at once.
void record_trial(const Launcher& launcher, const double* measures, bool one_batch, Control* control);

// scan.hip
void scan_sizes(const Launcher& launcher, const Machine& machine, const Source& source,
                const EncodeBatch& batch, const Packing& packing);
// pack.hip
void pack_records(const Launcher& launcher, const Machine& machine, SampleType type, const EncodeBatch& batch,
                  const Packing& packing);

// index.hip: a call walks through the index batch by batch. That checks the preamble, and finds where each
// record starts.
enum class IndexPass : uint8_t {
  walk,           // lists the blocks of either transform, for an array that is one batch and one region
  walk_unlapped,  // lists no block of a lapped stream
  revisit_lapped  // after the walk, lists any run of a lapped stream's blocks
};

struct IndexQuery {
  IndexPass pass;
  HeaderWords expected;
  bool takes_lapped;   // whether the plan can decode a lapped stream
  bool is_second_try;  // see `DecodeCall`
  uint64_t stream_bytes;
  uint64_t* record_starts;  // [block], in words
  StoredBody* bodies;
  Outcome* outcome;
};

void read_index(const Launcher& launcher, const Target& target, const IndexQuery& query);
// checksum.hip
void verify_records(const Launcher& launcher, const Machine& machine, const Target& target);
// uncoded_blocks.hip
void fill_uncoded_blocks(const Launcher& launcher, const Machine& machine, const Target& target);

}  // namespace undula::gpu
