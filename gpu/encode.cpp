// The launches of an encoder. Twins: cpu_pipeline/statistics.cpp and encode.cpp.
#include "core/lapped/choices.hpp"
#include "gpu/pipeline.hpp"

namespace undula::gpu {

// Enqueues the kernels of one transform for the blocks of the source's sample, and calls done(batch) after
// each batch.
void Pipeline::run_pass(const Launcher& launcher, Source source, bool lapped, const EachBatch& done) {
  source.coding.lapped = lapped;
  if (lapped) return lapped_encoder_->run_pass(launcher, source, done);
  for_each_batch(source.sample.count, [&](lapped::Span blocks) {
    source.first = blocks.first;
    source.count = blocks.size();
    if (source.count > 0) kernels_->encode(launcher, source, scratch_.batch_of(source));
    done(source);
  });
}

// The lapped transform comes first, because the block transforms take over if it is given up. A search never
// gives it up.
void Pipeline::run_both_passes(const Launcher& launcher, const Source& source, const EachBatch& done) {
  if (lapped_encoder_) run_pass(launcher, source, true, done);
  if (source.purpose != Purpose::trial || request_.settings.lapping != Lapping::always)
    run_pass(launcher, source, false, done);
}

void Pipeline::weigh_transforms(const Launcher& launcher, Source source) {
  source.purpose = Purpose::choice;
  source.measure = Measure::cost;
  source.sample = lapped::sample_for_choice(grid_.blocks);
  run_pass(launcher, source, false, [](const Source&) {});
  source.measures += grid_.blocks;
  run_pass(launcher, source, true, [](const Source&) {});
  choose_transform(launcher, scratch_.measures, source.measures, source.sample.count, scratch_.control);
}

// Every pass is enqueued, and those after the search has ended return at once.
void Pipeline::search_step(const Launcher& launcher, Source source) {
  const Quality quality = request_.settings.quality;
  const bool one_batch =
      lapped_encoder_ ? lapped_encoder_->is_one_batch() : grid_.blocks <= tuning().batch_blocks;
  source.purpose = Purpose::trial;
  source.measure = StepSearch::measure_for(quality);
  for (int pass = 0; pass < StepSearch::max_passes; ++pass) {
    source.sample = StepSearch::sample_in_pass(quality, grid_.blocks, pass);
    run_both_passes(launcher, source, [&](const Source& batch) {
      if (batch.writes_bodies()) measure_records(launcher, batch, scratch_.batch_of(batch));
    });
    record_trial(launcher, scratch_.measures, one_batch, scratch_.control);
  }
}

Source Pipeline::choose_coding(const Launcher& launcher, const EncodeCall& call) {
  const Settings& settings = request_.settings;
  Source source = {.field = call.field,
                   .first = 0,
                   .count = 0,
                   .purpose = Purpose::encode_at_device_step,
                   .coding = direct_coding(settings, request_.type, max(call.rms, 0.0)),
                   .control = scratch_.control,
                   .measures = scratch_.measures,
                   .sample = BlockSample::of(grid_.blocks, 1)};
  const bool scales = settings.quality == Quality::scale;
  const bool searches = is_searched(settings.quality);
  if (scales && call.device_rms != nullptr) {
    step_from_rms(launcher, request_.type, settings, call.device_rms, scratch_.control);
  } else if (searches || (scales && call.rms < 0)) {
    measure_energies(launcher, call.field, scratch_.energies);
    step_from_energies(launcher, request_.type, sizes_for(call), scratch_.energies, settings,
                       scratch_.control);
  } else if (source.coding.quantization.bound > 0) {
    step_from_probes(launcher, call.field, settings, scratch_.control);
  } else if (lapped_encoder_) {
    step_from_host(launcher, source.coding, scratch_.control);
  } else {
    source.purpose = Purpose::encode_at_host_step;
  }
  if (settings.lapping == Lapping::if_smaller && (searches || !source.coding.lossless))
    weigh_transforms(launcher, source);
  if (!searches) return source;
  search_step(launcher, source);
  source.purpose = Purpose::encode_after_search;
  return source;
}

Packing Pipeline::packing_for(const EncodeCall& call) const {
  const StreamSizes sizes = sizes_for(call);
  return {.header = header_,
          .stream = static_cast<uint32_t*>(call.stream),
          .capacity = min(call.capacity, room_for_stream(request_.settings, sizes.raw_bytes)) / 4,
          .metadata = static_cast<const uint8_t*>(call.metadata),
          .metadata_bytes = call.metadata_bytes,
          .offsets = scratch_.offsets,
          .sums = scratch_.sums,
          .raw = reinterpret_cast<uint32_t*>(scratch_.levels),
          .control = scratch_.control,
          .outcome = outcome_or_own(call.outcome),
          .longest_lapped = sizes.longest() / 4};
}

Queue Pipeline::encode(const Launcher& launcher, const EncodeCall& call) {
  if (!request_.encodes) throw Failure(Fault::argument, "this plan only decodes");
  begin_call(launcher, call.field);
  require_aligned(call.stream, 4, "a stream");
  if (lapped_encoder_) lapped_encoder_->forget();
  const Packing packing = packing_for(call);
  Queue queue = launcher.queue();
  Launcher tail = launcher;
  Source chosen = choose_coding(launcher, call);
  chosen.wants_energy = call.measured_rms != nullptr && lapped_encoder_;
  if (chosen.wants_energy)
    chosen.purpose = Purpose::encode_at_device_step;  // no trial has measured the energy
  run_both_passes(launcher, chosen, [&](const Source& source) {
    const EncodeBatch batch = scratch_.batch_of(source);
    const bool is_last = batch.first + batch.count == grid_.blocks;
    scan_sizes(launcher, machine_, source, batch, packing);
    if (is_last && source.coding.lapped && source.wants_energy)
      write_lapped_rms(launcher, source, sample_count(request_.shape), call.measured_rms);
    // The input has now been read, so the last packing can leave the caller's main queue.
    if (is_last && !source.coding.lapped && call.tail_queue != nullptr) {
      tail = launcher.on(call.tail_queue);
      forked_.record(queue);
      forked_.make_wait(tail.queue());
    }
    pack_records(tail, machine_, request_.type, batch, packing);
  });
  if (tail.queue() == queue) return queue;
  // A graph has to end on the queue that it began on.
  if (capturing(queue)) {
    joined_in_graph_.record(tail.queue());
    joined_in_graph_.make_wait(queue);
    return queue;
  }
  joined_.record(tail.queue());
  tail_pending_ = true;
  return tail.queue();
}

}  // namespace undula::gpu
