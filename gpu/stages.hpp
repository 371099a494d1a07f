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
};

// Why an encoder reads a batch, which also says where its step comes from.
enum class Purpose : uint8_t {
  encode_at_host_step,    // the step is that of `Source::coding`
  encode_at_device_step,  // an earlier kernel has left the step in `Control::coding`
  encode_after_search,    // likewise, but the search's last trial may already have left the levels
  trial,                  // the kernels measure the error of the search's trial step
};

// The blocks of a batch that an encoder reads.
struct Source {
  Field field;
  uint32_t first, count;  // in a trial, these number the blocks that the search samples
  Purpose purpose;
  Coding coding;  // its settings hold for every purpose
  const Control* control;
  double* errors;  // a trial writes one for each block, by its number

  UNDULA_SHARED bool is_trial() const { return purpose == Purpose::trial; }

  // All trials are enqueued before the first has run, so a kernel may find that it has nothing to do.
  UNDULA_SHARED bool is_done() const {
    if (is_trial()) return control->search_done != 0;
    return purpose == Purpose::encode_after_search && control->already_quantized != 0;
  }

  UNDULA_SHARED Coding current_coding() const {
    Coding current = coding;
    if (purpose != Purpose::encode_at_host_step) {
      current.quantization.step = control->coding.quantization.step;
      current.lossless = control->coding.lossless;
    }
    return current;
  }

  UNDULA_SHARED uint32_t block(uint32_t local) const {
    return is_trial() ? control->search.sample.block(first + local) : first + local;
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

  UNDULA_SHARED uint64_t index_word() const { return index_start(header.axes, metadata_bytes); }
  UNDULA_SHARED uint64_t preamble_words(const Grid& grid) const {
    return records_start(header.axes, metadata_bytes, grid.blocks);
  }
};

// energy.hip
void measure_energies(const Launcher& launcher, const Field& field, Energy* energies);
void write_rms(const Launcher& launcher, const Energy* energies, uint32_t blocks, double* rms);

// step.hip: these leave the step in `Control::coding`.
void step_from_rms(const Launcher& launcher, SampleType type, const Settings& settings, const double* rms,
                   Control* control);
// For an SNR, this starts the search.
void step_from_energies(const Launcher& launcher, const Field& field, const Energy* energies,
                        const Settings& settings, Control* control);
void record_trial(const Launcher& launcher, const double* errors, bool one_batch, Control* control);

// scan.hip
void scan_sizes(const Launcher& launcher, const Machine& machine, const Source& source,
                const EncodeBatch& batch, const Packing& packing);
// pack.hip
void pack_records(const Launcher& launcher, const Machine& machine, SampleType type, const EncodeBatch& batch,
                  const Packing& packing);

// index.hip
void read_index(const Launcher& launcher, const Target& target, const HeaderWords& expected,
                uint64_t stream_bytes, StoredBody* bodies, Outcome* outcome);
// checksum.hip
void verify_records(const Launcher& launcher, const Machine& machine, const Target& target);
// uncoded_blocks.hip
void fill_uncoded_blocks(const Launcher& launcher, const Machine& machine, const Target& target);

}  // namespace undula::gpu
