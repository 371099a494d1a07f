#include "experiments/solver/kernels.hpp"

namespace undula::solver {
namespace {

class GpuSolver final : public Solver {
 public:
  GpuSolver(const Medium& medium, const Model& model)
      : medium_(medium),
        courant_squared_(zeros(medium.padding.size)),
        current_(zeros(medium.padding.size)),
        previous_(zeros(medium.padding.size)),
        damping_z_(upload(medium.damping_z)),
        damping_y_(upload(medium.damping_y)),
        damping_x_(upload(medium.damping_x)) {
    upload_courant_squared(model);
  }

  void start(const Shot& shot) override {
    const PlacedShot placed = place_shot(medium_, shot);
    gpu::synchronize(queue_);
    shot_ = shot;
    sources_ = upload(placed.sources);
    receivers_ = upload(placed.receivers);
    emitted_ = upload(shot.sources.samples);
    recorded_ = zeros(shot.receivers.size() * shot.recorded_steps);
    gpu::fill(current_.data(), 0, current_.size(), queue_);
    gpu::fill(previous_.data(), 0, previous_.size(), queue_);
    step_ = 0;
  }

  void advance(int steps) override {
    const Points sources = {sources_.as<int64_t>(), shot_.sources.points.size()};
    const Points receivers = {receivers_.as<int64_t>(), shot_.receivers.size()};
    for (int done = 0; done < steps; ++done, ++step_) {
      enqueue_step(
          {medium_.padding, medium_.scheme.free_surface, current_.as<float>(), courant_squared_.as<float>(),
           previous_.as<float>(), damping_z_.as<float>(), damping_y_.as<float>(), damping_x_.as<float>()},
          lds_bytes_, queue_);
      std::swap(current_, previous_);
      if (size_t(step_) < shot_.sources.steps()) {
        enqueue_inject(sources, emitted_.as<float>() + step_ * sources.count, courant_squared_.as<float>(),
                       current_.as<float>(), queue_);
      }
      if (step_ < shot_.recorded_steps) {
        enqueue_record(receivers, current_.as<float>(), recorded_.as<float>() + step_ * receivers.count,
                       queue_);
      }
    }
  }

  int step() const override { return step_; }
  FieldView field() const override { return view_of(medium_.padding, current_.as<float>(), Device::gpu); }
  Traces recorded() const override { return {shot_.receivers, download(recorded_)}; }
  void* queue() const override { return queue_.get(); }
  void wait() const override { gpu::synchronize(queue_); }

  std::vector<float> copy_field() const override {
    const gpu::Buffer packed(cell_count(medium_.padding.extent) * sizeof(float));
    pack_field(packed.as<float>());
    return download(packed);
  }

  void pack_field(float* packed) const override {
    enqueue_pack(medium_.padding, current_.as<float>(), packed, queue_);
  }

  void correlate(const float* snapshot, float weight, float* image) override {
    enqueue_correlate(medium_.padding, current_.as<float>(), snapshot, weight, image, queue_);
  }

 private:
  gpu::Buffer zeros(size_t samples) const {
    gpu::Buffer buffer(samples * sizeof(float));
    if (samples > 0) gpu::fill(buffer.data(), 0, buffer.size(), queue_);
    return buffer;
  }

  void transfer(void* to, const void* from, size_t bytes) const {
    if (bytes > 0) gpu::copy(to, from, bytes, queue_);
    gpu::synchronize(queue_);
  }

  template <class T>
  gpu::Buffer upload(const std::vector<T>& values) const {
    gpu::Buffer buffer(values.size() * sizeof(T));
    transfer(buffer.data(), values.data(), buffer.size());
    return buffer;
  }

  std::vector<float> download(const gpu::Buffer& buffer) const {
    std::vector<float> samples(buffer.size() / sizeof(float));
    transfer(samples.data(), buffer.data(), buffer.size());
    return samples;
  }

  // In slabs, so that the host needs no second copy of the model.
  void upload_courant_squared(const Model& model) {
    const Padding& padding = medium_.padding;
    const auto slab_planes = clamp<int64_t>((int64_t(1) << 23) / padding.plane, 1, padding.extent.z);
    std::vector<float> slab(slab_planes * padding.plane);
    for (int64_t z = 0; z < padding.extent.z; z += slab_planes) {
      const int64_t planes = min(slab_planes, padding.extent.z - z);
      fill_courant_squared(medium_, model, z, planes, slab.data());
      transfer(courant_squared_.as<float>() + padding.index({z, 0, 0}), slab.data(),
               planes * padding.plane * sizeof(float));
    }
  }

  size_t lds_bytes_ = gpu::device_info().lds_bytes;
  gpu::OwnedQueue queue_;
  Medium medium_;
  gpu::Buffer courant_squared_, current_, previous_, damping_z_, damping_y_, damping_x_;
  Shot shot_;
  gpu::Buffer sources_, receivers_, emitted_, recorded_;
  int step_ = 0;
};

}  // namespace

std::unique_ptr<Solver> make_gpu_solver(const Medium& medium, const Model& model) {
  gpu::require_device();
  return std::make_unique<GpuSolver>(medium, model);
}

}  // namespace undula::solver
