#include "experiments/imaging/snapshots.hpp"

#include <algorithm>
#include <utility>

namespace undula::experiments {
namespace {

class Raw : public Snapshots {
 public:
  explicit Raw(RawSnapshots& raw) : raw_(raw) {}

  void save(const solver::Solver& solver) override {
    if (std::exchange(raw_.last_saved, solver.step()) == solver.step()) return;
    Array& snapshot = raw_.by_step[solver.step()];
    if (snapshot.data == nullptr) snapshot = new_field(solver);
    solver.pack_field(static_cast<float*>(snapshot.data));
  }

  void correlate(int step, solver::Solver& solver, float weight, float* image) override {
    solver.correlate(static_cast<const float*>(load(raw_.by_step.at(step), bytes_).data), weight, image);
  }

  uint64_t end_shot() override {
    raw_.last_saved = -1;
    return std::exchange(bytes_, 0);
  }

 private:
  // Returns the snapshot as it comes back from being stored, and adds what that took to `bytes`.
  virtual Array load(const Array& snapshot, uint64_t& bytes) {
    bytes += snapshot.bytes();
    return snapshot;
  }

  RawSnapshots& raw_;
  uint64_t bytes_ = 0;
};

class RoundTrip final : public Raw {
 public:
  RoundTrip(const Method& method, const solver::Solver& solver, RawSnapshots& raw, Peers& peers)
      : Raw(raw),
        decoded_(new_field(solver)),
        coder_(make_coder({method.codec, method.options, solver.queue()}, decoded_.shape, decoded_.type,
                          peers)) {}

 private:
  Array load(const Array& snapshot, uint64_t& bytes) override {
    coder_->encode(snapshot);
    bytes += coder_->stream_bytes();
    coder_->decode(decoded_);
    return decoded_;
  }

  Array decoded_;
  std::unique_ptr<Coder> coder_;
};

class InStore final : public Snapshots {
 public:
  InStore(const Ladder& ladder, double value, int count, int every)
      : method_(ladder.at(value)), every_(every) {
    method_.codec = "auto";
    if (ladder.key != "budget") return;
    limits_.budget = uint64_t(value);
    limits_.count = count;
  }

  void save(const solver::Solver& solver) override {
    const solver::FieldView field = solver.field();
    if (!store_) store_.emplace(field.shape, options(), limits_);
    store_->append(field.data, call_for_field(field, solver));
  }

  void correlate(int step, solver::Solver& solver, float weight, float* image) override {
    const solver::FieldView field = solver.field();
    Call packed;
    packed.gpu_stream = solver.queue();
    store_->correlate(step / every_ - 1, field.data, field.strides.data(), image, weight, packed);
  }

  uint64_t end_shot() override {
    const uint64_t bytes = store_->inspect().stream_bytes;
    store_->close();
    store_.reset();
    return bytes;
  }

 private:
  Options options() const {
    Options options = public_options(method_);
    if (limits_.budget > 0) options.quality = {};
    return options;
  }

  Method method_;
  int every_;
  StoreOptions limits_;
  std::optional<Store<float>> store_;
};

}  // namespace

Array new_field(const solver::Solver& solver) {
  const solver::FieldView field = solver.field();
  Shape shape = {int(field.shape.size())};
  std::ranges::copy(field.shape, shape.extent);
  return new_array(shape, SampleType::f32, field.device == solver::Device::gpu);
}

Options public_options(const Method& method) {
  Options options(undula_quality(UNDULA_SCALE + int(method.options.quality)), method.options.value);
  options.codec = method.codec.c_str();
  options.backend = api::name_of(method.options.backend).data();
  if (method.options.transform) options.transform = api::name_of(*method.options.transform).data();
  options.threads = method.options.threads;
  return options;
}

Call call_for_field(const solver::FieldView& field, const solver::Solver& solver) {
  Call call;
  call.strides = field.strides.data();
  call.gpu_stream = solver.queue();
  return call;
}

std::unique_ptr<Snapshots> keep_raw(RawSnapshots& raw) { return std::make_unique<Raw>(raw); }

std::unique_ptr<Snapshots> keep_in_store(const Ladder& ladder, double value, int count, int every) {
  return std::make_unique<InStore>(ladder, value, count, every);
}

std::unique_ptr<Snapshots> keep_for_round_trip(const Method& method, const solver::Solver& solver,
                                               RawSnapshots& raw, Peers& peers) {
  return std::make_unique<RoundTrip>(method, solver, raw, peers);
}

}  // namespace undula::experiments
