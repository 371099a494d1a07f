#include "experiments/imaging/store.hpp"

#include <algorithm>
#include <utility>

namespace undula::experiments {
namespace {

class RawStore : public Store {
 public:
  explicit RawStore(RawSnapshots& snapshots) : snapshots_(snapshots) {}

  void save(const solver::Solver& solver) override {
    if (std::exchange(snapshots_.last_saved, solver.step()) == solver.step()) return;
    Array& snapshot = snapshots_.by_step[solver.step()];
    if (snapshot.data == nullptr) snapshot = new_field(solver);
    solver.pack_field(static_cast<float*>(snapshot.data));
  }

  Loaded load(int step) override {
    const Array& snapshot = raw(step);
    return {static_cast<const float*>(snapshot.data), snapshot.bytes()};
  }

 protected:
  const Array& raw(int step) {
    snapshots_.last_saved = -1;  // what is saved next is another shot's
    return snapshots_.by_step.at(step);
  }

 private:
  RawSnapshots& snapshots_;
};

class RoundTripStore final : public RawStore {
 public:
  RoundTripStore(const Method& method, const solver::Solver& solver, RawSnapshots& snapshots, Peers& peers)
      : RawStore(snapshots),
        decoded_(new_field(solver)),
        coder_(make_coder({method.codec, method.options, solver.queue()}, decoded_.shape, decoded_.type,
                          peers)) {}

  Loaded load(int step) override {
    coder_->encode(raw(step));
    const uint64_t bytes = coder_->stream_bytes();
    coder_->decode(decoded_);
    return {static_cast<const float*>(decoded_.data), bytes};
  }

 private:
  Array decoded_;
  std::unique_ptr<Coder> coder_;
};

class StreamStore final : public Store {
 public:
  StreamStore(const Method& method, const solver::Solver& solver)
      : plan_(public_plan(method, solver)),
        decoded_(new_field(solver)),
        room_(allocate(plan_.max_stream_bytes(), false)) {
    packed_.gpu_stream = solver.queue();
  }

  void save(const solver::Solver& solver) override {
    const solver::FieldView field = solver.field();
    Call strided = packed_;
    strided.strides = field.strides.data();
    auto* room = static_cast<std::byte*>(room_.get());
    streams_[solver.step()].assign(
        room, room + plan_.compress(field.data, room, plan_.max_stream_bytes(), strided));
  }

  Loaded load(int step) override {
    const std::vector<std::byte>& stream = streams_.at(step);
    auto* samples = static_cast<float*>(decoded_.data);
    plan_.decompress(stream.data(), stream.size(), samples, packed_);
    return {samples, stream.size()};
  }

 private:
  Plan<float> plan_;
  Call packed_;
  Array decoded_;
  std::shared_ptr<void> room_;
  std::map<int, std::vector<std::byte>> streams_;  // on the host, wherever the solver is
};

undula_quality public_quality(Quality quality) {
  if (quality == Quality::scale) return UNDULA_SCALE;
  if (quality == Quality::step) return UNDULA_STEP;
  if (quality == Quality::ratio) return UNDULA_RATIO;
  return quality == Quality::snr ? UNDULA_SNR : UNDULA_MAX_ERROR;
}

}  // namespace

Array new_field(const solver::Solver& solver) {
  const solver::FieldView field = solver.field();
  Shape shape = {int(field.shape.size())};
  std::ranges::copy(field.shape, shape.extent);
  return new_array(shape, SampleType::f32, field.device == solver::Device::gpu);
}

Plan<float> public_plan(const Method& method, const solver::Solver& solver) {
  Options options(public_quality(method.options.quality), method.options.value);
  const std::string backend(api::name_of(method.options.backend));
  options.codec = method.codec.c_str();
  options.backend = backend.c_str();
  if (method.options.transform) options.transform = api::name_of(*method.options.transform).data();
  options.threads = method.options.threads;
  return {solver.field().shape, options};
}

std::unique_ptr<Store> make_raw_store(RawSnapshots& snapshots) {
  return std::make_unique<RawStore>(snapshots);
}

std::unique_ptr<Store> make_stream_store(const Method& method, const solver::Solver& solver) {
  return std::make_unique<StreamStore>(method, solver);
}

std::unique_ptr<Store> make_round_trip_store(const Method& method, const solver::Solver& solver,
                                             RawSnapshots& snapshots, Peers& peers) {
  return std::make_unique<RoundTripStore>(method, solver, snapshots, peers);
}

}  // namespace undula::experiments
