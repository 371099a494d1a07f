#include "experiments/imaging/saver.hpp"

#include "experiments/imaging/snapshots.hpp"
#include "gpu/platform/runtime.hpp"

namespace undula::experiments {
namespace {

// The solver's queue and the one that saves, which may be the same.
class QueuedSaver : public Saver {
 public:
  QueuedSaver(solver::Solver& solver, bool two_queues)
      : solver_(solver), side_(two_queues ? second_.get() : solver.queue()) {}

  void join() override { follow(solver_.queue(), side_); }

 protected:
  void follow(gpu::Queue later, gpu::Queue earlier) {
    if (later == earlier) return;
    event_.record(earlier);
    event_.make_wait(later);
  }

  solver::Solver& solver_;
  gpu::OwnedQueue second_;
  gpu::Queue side_;
  gpu::Event event_{false};
};

class StreamSaver final : public QueuedSaver {
 public:
  StreamSaver(const Method& method, solver::Solver& solver, bool two_queues)
      : QueuedSaver(solver, two_queues),
        plan_(solver.field().shape, public_options(method)),
        stream_(plan_.max_stream_bytes()) {}

  void save_and_advance(int steps) override {
    const solver::FieldView field = solver_.field();
    Call call = call_for_field(field, solver_);
    if (side_ != solver_.queue()) call.gpu_tail_stream = side_;
    join();  // the last call's tail uses the plan's scratch
    plan_.compress_async(field.data, stream_.data(), stream_.size(), call);
    solver_.advance(steps);
  }

  uint64_t stored_bytes() override { return plan_.wait(); }

 private:
  Plan<float> plan_;
  gpu::Buffer stream_;
};

// Returns the field with the zeros between its rows. Coding those few percent costs less than packing it.
Array padded_field(const solver::Solver& solver) {
  const solver::FieldView field = solver.field();
  Shape shape = {int(field.shape.size()), {field.shape[0]}};
  for (int axis = 1; axis < shape.axes; ++axis)
    shape.extent[axis] = field.strides[axis - 1] / field.strides[axis];
  return view_of(field.data, shape, SampleType::f32, true);
}

class PeerSaver final : public QueuedSaver {
 public:
  PeerSaver(const Method& method, solver::Solver& solver, bool two_queues, Peers& peers)
      : QueuedSaver(solver, two_queues),
        coder_(make_coder({method.codec, method.options, side_}, padded_field(solver).shape, SampleType::f32,
                          peers)) {}

  // The next step only reads the field, so the coder can run beside it. The step after that overwrites it.
  void save_and_advance(int steps) override {
    follow(side_, solver_.queue());
    coder_->encode(padded_field(solver_));
    solver_.advance(1);
    join();
    solver_.advance(steps - 1);
  }

  uint64_t stored_bytes() override { return coder_->stream_bytes(); }

 private:
  std::unique_ptr<Coder> coder_;
};

// The bus takes many steps' time, so the field is first packed on the device and the solver need not wait.
class HostSaver final : public QueuedSaver {
 public:
  HostSaver(solver::Solver& solver, bool two_queues)
      : QueuedSaver(solver, two_queues), packed_(new_field(solver)), host_(packed_.bytes()) {}

  void save_and_advance(int steps) override {
    join();
    solver_.pack_field(static_cast<float*>(packed_.data));
    follow(side_, solver_.queue());
    gpu::copy(host_.data(), packed_.data, host_.size(), side_);
    solver_.advance(steps);
  }

  uint64_t stored_bytes() override {
    gpu::synchronize(side_);
    return host_.size();
  }

 private:
  Array packed_;
  gpu::PinnedBuffer host_;
};

}  // namespace

std::unique_ptr<Saver> make_saver(const Ladder& ladder, double value, bool two_queues, solver::Solver& solver,
                                  Peers& peers) {
  if (ladder.method.codec == host_copy) return std::make_unique<HostSaver>(solver, two_queues);
  if (ladder.ours) return std::make_unique<StreamSaver>(ladder.at(value), solver, two_queues);
  return std::make_unique<PeerSaver>(ladder.at(value), solver, two_queues, peers);
}

}  // namespace undula::experiments
