// The coder for device arrays. It only enqueues work, and lets the host run several streams ahead of the GPU.
//
// A stream's length is known only once it is written, and by then the solver may have overwritten the
// samples. So each stream is first written into a slot that has room for the worst case, and is copied from
// there once the host has seen its length.
#include "api/store/coder.hpp"
#include "gpu/snapshots.hpp"

namespace undula::store {
namespace {

constexpr uint64_t slot_bytes_in_all = uint64_t(1) << 30;
constexpr uint64_t least_slots = 2, most_slots = 64;
constexpr size_t most_unchecked_decodes = 256;

Memory device_memory(uint64_t bytes) {
  const auto buffer = std::make_shared<gpu::Buffer>(bytes);
  return {buffer, buffer->as<std::byte>()};
}

// One call of the encoder or the decoder, whose results the host reads later.
struct Call {
  gpu::SnapshotState *state, *result;  // on the device, and its copy on the host
  gpu::Event done{false};
  Stream room = {};
};

// Calls that are under way, oldest first, and those that can be used again.
class Ring {
 public:
  explicit Ring(size_t most) : states_(most * sizeof(gpu::SnapshotState)), results_(states_.size()) {}

  size_t size() const { return busy_.size(); }
  const Call& oldest() const { return busy_.front(); }
  const Call& newest() const { return busy_.back(); }

  // The call that has been idle for longest, whose stream has had the most time to leave its slot.
  Call& next() {
    if (idle_.size() + busy_.size() < least_slots || idle_.empty()) {
      const size_t number = idle_.size() + busy_.size();
      idle_.push_front(
          {states_.as<gpu::SnapshotState>() + number, results_.as<gpu::SnapshotState>() + number});
    }
    return idle_.front();
  }

  // Marks the end of the work of `next()`.
  void submit(gpu::Queue queue) {
    Call& call = idle_.front();
    gpu::copy(call.result, call.state, sizeof *call.state, queue);
    call.done.record(queue);
    busy_.push_back(std::move(call));
    idle_.pop_front();
  }

  // Waits for the oldest call, and throws its failure.
  const Call& finish() {
    busy_.front().done.synchronize();
    const Call& call = idle_.emplace_back(std::move(busy_.front()));
    busy_.pop_front();
    gpu::check(call.result->outcome);
    return call;
  }

 private:
  gpu::Buffer states_;
  gpu::PinnedBuffer results_;
  std::deque<Call> busy_, idle_;
};

class GpuCoder final : public Coder {
 public:
  GpuCoder(const api::Options& options, Transfers& transfers) : plans_(options), transfers_(transfers) {
    ended_.record(own_queue_);
  }

  bool on_device() const override { return true; }

  void begin(std::optional<gpu::Queue> queue) override {
    queue_ = queue.value_or(own_queue_);
    if (gpu::capturing(queue_))
      throw Failure(Fault::argument, "a store's calls cannot be captured into a graph");
    ended_.make_wait(queue_);
  }

  void end() noexcept override {
    try {
      ended_.record(queue_);
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): the next call reports the broken runtime
    }
  }

  void wait() override {
    ended_.synchronize();
    read_streams_.wait();
    while (decodes_.size() > 0) decodes_.finish();
  }

  Memory allocate(uint64_t bytes) override { return device_memory(bytes); }

  void copy(const Samples& to, const Samples& from) override {
    gpu::copy_rows(rows_of(to, from, from), to.type, to.data, from.data, queue_);
  }

  void correlate(const Samples& image, const Samples& snapshot, const Samples& other,
                 double weight) override {
    gpu::correlate_rows(rows_of(image, snapshot, other), image.type, image.data, snapshot.data, other.data,
                        weight, queue_);
  }

  void start_encoding(const Samples& samples, const EncodeRequest& request) override {
    api::Plan& plan = plans_.of(samples.shape, samples.type);
    const Field field = plan.field(samples.data, samples.strides.data());
    Call& call = encodes_.next();
    if (call.room.size < plan.max_stream_bytes())
      call.room = {device_memory(plan.max_stream_bytes()), plan.max_stream_bytes()};
    slots_ = min(slots_, max(slot_bytes_in_all / call.room.size, least_slots));
    transfers_.precede(queue_);  // the slot's last stream may still be on its way out

    gpu::SnapshotState* const state = call.state;
    gpu::fill(state, 0, sizeof *state, queue_);
    const bool in_one_pass = request.measuring == Measuring::in_one_pass;
    if (request.needs_exact_rms()) plan.device().measure_rms(field, &state->before.exact, queue_);
    if (in_one_pass) measure_probe(samples.probe(), &state->before.probed);
    const bool scales = plan.settings().quality == Quality::scale;
    if (scales)
      gpu::begin_snapshot(request.rule(samples), encodes_.size() > 0 ? encodes_.newest().state : nullptr,
                          state, queue_);
    plan.device().encode({.field = field,
                          .stream = call.room.data.get(),
                          .capacity = call.room.size,
                          .device_rms = scales ? &state->rms : nullptr,
                          .measured_rms = in_one_pass ? &state->measured : nullptr,
                          .outcome = &state->outcome,
                          .queue = queue_});
    gpu::end_snapshot(call.room.data.get(), samples.shape.axes, field.grid.blocks, state, queue_);
    encodes_.submit(queue_);
  }

  bool must_finish() const override { return encodes_.size() >= slots_ || encodes_.oldest().done.has_run(); }

  Encoded finish_encoding() override {
    const Call& call = encodes_.finish();
    const gpu::SnapshotState& result = *call.result;
    return {
        {call.room.data, result.outcome.stream_bytes, true, result.fusable != 0}, result.peak, result.rms};
  }

  void decode(const Stream& stream, const Shape& shape, const Window& window, const Samples& out) override {
    api::Plan& plan = plans_.of(shape, out.type);
    run_decoder(plan, stream, {.window = plan.field(out.data, out.strides.data(), window)});
  }

  bool correlate_fused(const Stream& stream, const Samples& image, const Samples& other,
                       double weight) override {
    api::Plan& plan = plans_.of(image.shape, image.type);
    if (!stream.fusable || plan.grid().rank == 1) return false;
    run_decoder(plan, stream,
                {.window = plan.field(image.data, image.strides.data()),
                 .correlation = Correlation{plan.field(other.data, other.strides.data()), weight}});
    return true;
  }

 private:
  void measure_probe(const Samples& probe, double* rms) {
    api::Plan& plan = plans_.for_probe(probe);
    plan.device().measure_rms(plan.field(probe.data, probe.strides.data()), rms, queue_);
  }

  // The host has verified every stream that came from a file, so a failure here is rare enough to be reported
  // by a later call.
  void run_decoder(api::Plan& plan, const Stream& stream, gpu::DecodeCall call) {
    while (decodes_.size() >= most_unchecked_decodes ||
           (decodes_.size() > 0 && decodes_.oldest().done.has_run()))
      decodes_.finish();
    transfers_.precede(queue_);
    call.stream = stream.data.get();
    call.bytes = stream.size;
    if (stream.fusable) call.lapped = true;
    call.outcome = &decodes_.next().state->outcome;
    call.queue = queue_;
    plan.device().decode(call);
    decodes_.submit(queue_);
    read_streams_.hold(stream, queue_);
  }

  Plans plans_;
  Transfers& transfers_;
  gpu::OwnedQueue own_queue_;
  gpu::Queue queue_ = nullptr;
  gpu::Event ended_{false};
  Ring encodes_{most_slots}, decodes_{most_unchecked_decodes};
  uint64_t slots_ = most_slots;
  InFlight read_streams_;
};

}  // namespace

std::unique_ptr<Coder> make_gpu_coder(api::Options options, Transfers& transfers) {
  options.backend = api::Backend::gpu;
  return std::make_unique<GpuCoder>(options, transfers);
}

}  // namespace undula::store
