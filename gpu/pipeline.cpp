#include "gpu/pipeline.hpp"

#include <cstring>

#include "core/header.hpp"
#include "gpu/tuning.hpp"

namespace undula::gpu {
namespace {

void require_aligned(const void* pointer, size_t bytes, const char* what) {
  if (reinterpret_cast<uintptr_t>(pointer) % bytes == 0) return;
  throw Failure(Fault::argument, std::string("on the GPU, ") + what + " must be aligned to " +
                                     std::to_string(bytes) + " bytes");
}

}  // namespace

Machine machine_for(const Request& request) {
  require_device();
  if (request.settings.lapping != Lapping::never || request.settings.quality == Quality::ratio)
    throw Failure(Fault::unsupported, "the backend gpu has neither the lapped transform nor a ratio");
  const DeviceInfo device = device_info();
  return {.config = config_for(device),
          .tuning = resolve_tuning(request, make_grid(request.shape, request.blocking), device),
          .compute_units = uint32_t(device.compute_units)};
}

HeaderWords header_words_for(const Request& request) {
  Header header = header_for(request.shape, make_grid(request.shape, request.blocking), request.type,
                             coding_at(request.settings, request.type, 1));
  header.blocks = 0;  // the index is not wanted
  std::vector<uint32_t> preamble;
  write_preamble(header, preamble);
  HeaderWords known = {.words = {}, .axes = request.shape.axes};
  std::memcpy(known.words, preamble.data(), 4 * metadata_start(known.axes));
  known.words[checksum_word] = 0;
  return known;
}

Pipeline::Pipeline(const Request& request)
    : request_(request),
      grid_(make_grid(request.shape, request.blocking)),
      machine_(machine_for(request)),
      scratch_(request.type, grid_, machine_.tuning.batch_blocks),
      kernels_(make_kernels(request, machine_, scratch_)),
      header_(header_words_for(request)) {}

// Calls each(first, count). An array without blocks still has one batch, for its header.
template <class Each>
void Pipeline::for_each_batch(uint32_t blocks, Each each) const {
  uint32_t first = 0;
  do {
    const uint32_t count = min(blocks - first, tuning().batch_blocks);
    each(first, count);
    first += count;
  } while (first < blocks);
}

void Pipeline::begin_call(const Launcher& launcher, const Field& field) {
  if (launcher.mode() == Launcher::Mode::list) return;
  if (field.type != request_.type || field.grid.blocks != grid_.blocks ||
      field.grid.blocking() != grid_.blocking()) {
    throw Failure(Fault::argument, "the array is not of the plan's shape and sample type");
  }
  require_aligned(field.data, sample_bytes(field.type), "samples");
  // The last call may still be packing on another queue. A graph cannot wait for work outside itself.
  if (tail_pending_ && !capturing(launcher.queue())) joined_.make_wait(launcher.queue());
  tail_pending_ = false;
}

void Pipeline::measure_rms(const Launcher& launcher, const Field& field, double* rms) {
  begin_call(launcher, field);
  measure_energies(launcher, field, scratch_.energies);
  write_rms(launcher, scratch_.energies, grid_.blocks, rms);
}

EncodeBatch Pipeline::batch_of(const Source& source) const {
  return {.grid = grid_,
          .first = source.first,
          .count = source.count,
          .bodies = scratch_.bodies,
          .sizes = scratch_.sizes};
}

// Every pass is enqueued, and those after the search has ended return at once.
void Pipeline::search_step(const Launcher& launcher, Source source) {
  source.purpose = Purpose::trial;
  for (int pass = 0; pass < StepSearch::max_passes; ++pass) {
    for_each_batch(StepSearch::sample_in_pass(Quality::snr, grid_.blocks, pass).count,
                   [&](uint32_t first, uint32_t count) {
                     source.first = first;
                     source.count = count;
                     kernels_->encode(launcher, source, batch_of(source));
                   });
    record_trial(launcher, scratch_.errors, grid_.blocks <= tuning().batch_blocks, scratch_.control);
  }
}

Source Pipeline::choose_step(const Launcher& launcher, const EncodeCall& call) {
  const Settings& settings = request_.settings;
  Source source = {.field = call.field,
                   .first = 0,
                   .count = 0,
                   .purpose = Purpose::encode_at_host_step,
                   .coding = direct_coding(settings, request_.type, max(call.rms, 0.0)),
                   .control = scratch_.control,
                   .errors = scratch_.errors};
  const bool scales = settings.quality == Quality::scale;
  if (scales && call.device_rms != nullptr) {
    step_from_rms(launcher, request_.type, settings, call.device_rms, scratch_.control);
    source.purpose = Purpose::encode_at_device_step;
  } else if ((scales && call.rms < 0) || settings.quality == Quality::snr) {
    measure_energies(launcher, call.field, scratch_.energies);
    step_from_energies(launcher, call.field, scratch_.energies, settings, scratch_.control);
    if (!scales) search_step(launcher, source);
    source.purpose = scales ? Purpose::encode_at_device_step : Purpose::encode_after_search;
  }
  return source;
}

Queue Pipeline::encode(const Launcher& launcher, const EncodeCall& call) {
  begin_call(launcher, call.field);
  require_aligned(call.stream, 4, "a stream");
  Source source = choose_step(launcher, call);
  const Packing packing = {.header = header_,
                           .stream = static_cast<uint32_t*>(call.stream),
                           .capacity = call.capacity / 4,
                           .metadata = static_cast<const uint8_t*>(call.metadata),
                           .metadata_bytes = call.metadata_bytes,
                           .offsets = scratch_.offsets,
                           .sums = scratch_.sums,
                           .raw = reinterpret_cast<uint32_t*>(scratch_.levels),
                           .control = scratch_.control,
                           .outcome = outcome_or_own(call.outcome)};
  const Queue queue = launcher.queue();
  Launcher tail = launcher;
  for_each_batch(grid_.blocks, [&](uint32_t first, uint32_t count) {
    source.first = first;
    source.count = count;
    const EncodeBatch batch = batch_of(source);
    if (count > 0) kernels_->encode(launcher, source, batch);
    scan_sizes(launcher, machine_, source, batch, packing);
    // The input has now been read, so the last packing can leave the caller's main queue.
    if (first + count == grid_.blocks && call.tail_queue != nullptr) {
      tail = launcher.on(call.tail_queue);
      forked_.record(queue);
      forked_.make_wait(tail.queue());
    }
    pack_records(tail, machine_, request_.type, batch, packing);
  });
  if (tail.queue() == queue) return queue;
  joined_.record(tail.queue());
  // A graph has to end on the queue that it began on.
  tail_pending_ = !capturing(queue);
  if (!tail_pending_) joined_.make_wait(queue);
  return tail_pending_ ? tail.queue() : queue;
}

void Pipeline::decode(const Launcher& launcher, const DecodeCall& call) {
  begin_call(launcher, call.window);
  require_aligned(call.stream, 4, "a stream");
  Outcome* outcome = outcome_or_own(call.outcome);
  for_each_batch(grid_.blocks, [&](uint32_t first, uint32_t count) {
    const DecodeBatch batch = {.grid = grid_,
                               .first = first,
                               .count = count,
                               .stream = static_cast<const uint32_t*>(call.stream),
                               .bodies = scratch_.stored,
                               .fault = &outcome->fault,
                               .payloads = scratch_.bodies};
    const Target target = {
        .window = call.window, .batch = batch, .sorted = scratch_.sorted, .control = scratch_.control};
    read_index(launcher, target, header_, call.bytes, scratch_.stored, outcome);
    if (count > 0) kernels_->decode(launcher, target);
  });
}

}  // namespace undula::gpu
