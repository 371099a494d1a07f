// Gathers snapshots into groups, turns those into streams, and keeps the streams within a budget.
#include <cmath>

#include "api/store/store.hpp"

namespace undula::store {

void Store::append(const Array& snapshot, double rms) {
  require(is_finite(rms) && rms >= 0, "the RMS must be a finite number of at least 0");
  const Samples samples = samples_of(snapshot, description_.stream_shape(1));
  Coder& coder = coder_for(snapshot);
  if (writer_ != &coder) {
    end_group();
    settle();
    writer_ = &coder;
  }
  const bool completes = gathered_ + 1 == description_.group;
  // A budget chooses each step from the sizes of all streams before it.
  if (completes && budget_) settle();

  const Turn turn(*this, coder, snapshot.queue);
  while (completes && !started_.empty() && coder.must_finish()) finish_stream(false);
  layers_->check_writable();
  if (budget_) budget_->check_room(gathered_ + 1);
  if (description_.group > 1) coder.copy(gathered().slab(0, gathered_, gathered_ + 1), samples);
  if (completes) {
    start_stream(description_.group > 1 ? gathered() : samples, max(given_rms_, rms));
    // On the host the stream is complete, so a snapshot that finds no room can still be refused.
    if (!coder.on_device()) finish_stream(true);
  }
  gathered_ = completes ? 0 : gathered_ + 1;
  given_rms_ = completes ? 0 : max(given_rms_, rms);
  ++size_;
  if (!coder.on_device()) fit_budget();
}

EncodeRequest Store::request_for(double given_rms) const {
  // An RMS of 0 would ask for a lossless stream, which a GPU codes with its slower, general kernel.
  // In float64 it is also what tiny samples give, whose squares underflow, so there only a budget rules it
  // out.
  const double least = description_.type == SampleType::f32 || budget_ ? 0x1p-400 : 0;
  const double floor = max(budget_ ? budget_->planned_step() / description_.value : 0, least);
  return {given_rms > 0 ? Measuring::never : measuring_, max(peak_, given_rms), floor};
}

void Store::start_stream(const Samples& samples, double given_rms) {
  writer_->start_encoding(samples, request_for(given_rms));
  started_.push_back({.first = size_ - gathered_, .count = uint32_t(samples.shape.extent[0])});
}

void Store::finish_stream(bool may_refuse) {
  Entry entry = started_.front();
  started_.pop_front();
  const Encoded encoded = writer_->finish_encoding();
  entry.stream_bytes = encoded.stream.size;
  if (description_.quality == Quality::scale) {
    entry.peak = encoded.peak;
    entry.step = description_.value * encoded.rms;
  }
  if (may_refuse) layers_->check_room(entry);
  put(layers_->size(), entry, encoded.stream);
  peak_ = max(peak_, entry.peak);
}

// Waits for all streams that are started.
void Store::settle() {
  if (started_.empty()) return;
  const Turn turn(*this, *writer_);
  while (!started_.empty()) finish_stream(false);
  fit_budget();
}

void Store::end_group() {
  if (gathered_ == 0) return;
  settle();
  const Turn turn(*this, *writer_);
  start_stream(gathered().slab(0, 0, gathered_), given_rms_);
  gathered_ = 0;
  given_rms_ = 0;
}

// The group that is being gathered is encoded on trial and stays open, so that asking changes nothing that is
// stored.
uint64_t Store::bytes() {
  settle();
  if (gathered_ == 0) return layers_->bytes();
  const Turn turn(*this, *writer_);
  writer_->start_encoding(gathered().slab(0, 0, gathered_), request_for(given_rms_));
  const uint64_t bytes = layers_->bytes() + record_header_bytes + writer_->finish_encoding().stream.size;
  return budget_ ? min(bytes, budget_->bytes()) : bytes;
}

void Store::put(size_t number, const Entry& entry, const Stream& stream) {
  const std::optional<Entry> replaced =
      number < layers_->size() ? std::optional(layers_->entry(number)) : std::nullopt;
  layers_->put(number, entry, stream);
  if (!budget_) return layers_->start_writes();
  if (replaced) budget_->remove(number, *replaced);
  budget_->add(number, entry);
}

void Store::fit_budget() {
  while (budget_ && layers_->bytes() > budget_->bytes()) {
    const std::optional<size_t> finest = budget_->finest();
    if (!finest) break;  // what is left lists NaN or infinity, and the next append is refused
    try {
      coarsen(*finest);
    } catch (const Failure& failure) {
      if (failure.fault() != Fault::corrupt) throw;
      budget_->set_aside(*finest, layers_->entry(*finest));  // the file is damaged there
    }
  }
  layers_->start_writes();  // only now, since a stream may have been coarsened several times
}

// The transform is orthonormal, so decoding a stream and encoding it again only quantizes its coefficients
// anew. The step must grow by more than a factor of 2. Under that, levels of 1 survive and grow with the
// step; at exactly 2, all odd levels round toward zero, which dims the image. A smaller factor is tried only
// at the end of a run, if one stream is so large a part of the budget that much of that would stay unused.
void Store::coarsen(size_t number) {
  constexpr double least_growth = 2.3;
  constexpr double wanted_use = 0.9;
  constexpr int most_trials = 4;
  const Entry old = layers_->entry(number);
  const Samples samples = decoded_stream(*writer_, number);
  decoded_number_.reset();
  const uint64_t others = layers_->bytes() - old.stream_bytes;
  double fine = old.step, step = max(least_growth * old.step, budget_->planned_step());
  for (int trial = 0; trial < most_trials; ++trial) {
    writer_->start_encoding(samples, {Measuring::never, 0, min(step / description_.value, __DBL_MAX__)});
    const Stream stream = writer_->finish_encoding().stream;
    const bool fits = others + stream.size <= budget_->bytes();
    if (fits || trial == 0) put(number, {old.first, old.count, stream.size, old.peak, step}, stream);
    if (size_ < description_.count || double(layers_->bytes()) >= wanted_use * double(budget_->bytes()))
      return;
    if (!fits) fine = step;
    step = fine * std::sqrt(layers_->entry(number).step / fine);
  }
}

}  // namespace undula::store
