// Constant-density acoustic waves by finite differences: second order in time, eighth in space.
// The CPU and the GPU compute the same bits, at any thread count.
#pragma once

#include <memory>

#include "experiments/solver/model.hpp"

namespace undula::solver {

enum class Device : uint8_t { cpu, gpu };

struct Scheme {
  double cell = 20;           // m
  double time_step = 1.5e-3;  // s
  int sponge = 24;            // cells that absorb, inside every face but a free surface
  bool free_surface = true;   // the pressure is zero at z = 0
};

// Time series at grid points: samples[n * points.size() + point].
struct Traces {
  std::vector<Triple> points;
  std::vector<float> samples;

  size_t steps() const { return points.empty() ? 0 : samples.size() / points.size(); }
};

struct Shot {
  Traces sources;  // sample n drives the step from n to n + 1; silent after the last. Points are distinct.
  std::vector<Triple> receivers = {};
  int recorded_steps = 0;  // sample n of a receiver is the field at step n + 1
};

// The current field, inside the solver's padded array. It is overwritten by the second step from now.
struct FieldView {
  const float* data;  // on the solver's device
  Device device;
  std::vector<uint64_t> shape;   // {z, x} or {z, y, x}
  std::vector<int64_t> strides;  // in samples
};

// On the GPU, `advance`, `pack_field` and `correlate` only enqueue on queue(); what returns samples waits.
class Solver {
 public:
  virtual ~Solver() = default;

  // Returns to step 0 and a field at rest.
  virtual void start(const Shot& shot) = 0;
  virtual void advance(int steps) = 0;
  virtual int step() const = 0;

  virtual FieldView field() const = 0;
  virtual std::vector<float> copy_field() const = 0;  // packed, on the host
  virtual void pack_field(float* packed) const = 0;   // on the solver's device
  virtual Traces recorded() const = 0;

  // image += weight * snapshot * field, sample by sample. Both are packed and on the solver's device.
  virtual void correlate(const float* snapshot, float weight, float* image) = 0;

  virtual void* queue() const = 0;  // the GPU stream; null on the CPU
  virtual void wait() const = 0;
};

// Throws if the scheme is unstable on this model, or the device is missing. The model is not kept.
// `threads` 0 is OpenMP's default.
std::unique_ptr<Solver> make_solver(const Model& model, const Scheme& scheme, Device device, int threads = 0);

}  // namespace undula::solver
