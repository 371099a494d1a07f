// A plain cast as a baseline: one pass finds the largest magnitude, and a second scales and rounds.
#include "experiments/arrays/parallel.hpp"
#include "experiments/arrays/small_float.hpp"
#include "experiments/peers/peers.hpp"
#include "experiments/support/machine.hpp"

namespace undula::experiments {
namespace {

class CastCoder : public Coder {
 public:
  CastCoder(const Method& method, const Array& layout, SmallFloat format)
      : method_(method),
        count_(layout.count()),
        codes_(allocate(count_ * format.bytes(), layout.on_device)),
        sums_(allocate((1 + partial_sums) * sizeof(Largest), layout.on_device)),
        cast_{format, static_cast<Largest*>(sums_.get()), codes_.get()} {}

  void encode(const Array& input) override {
    const FindLargest find = {static_cast<const float*>(input.data)};
    if (method_.on_device()) {
      sum_on_device(find, count_, cast_.largest, method_.queue);
    } else {
      *cast_.largest = sum_on_host(find, count_, thread_count(method_.options.threads));
    }
    each(Narrow{cast_, find.samples});
  }

  void decode(const Array& output) override { each(Widen{cast_, static_cast<float*>(output.data)}); }

  uint64_t stream_bytes() override {
    if (method_.on_device()) gpu::synchronize(method_.queue);
    return sizeof(Largest) + count_ * cast_.format.bytes();
  }

 private:
  template <class Work>
  void each(const Work& work) const {
    method_.on_device() ? each_on_device(work, count_, method_.queue)
                        : each_on_host(work, count_, thread_count(method_.options.threads));
  }

  Method method_;
  uint64_t count_;
  std::shared_ptr<void> codes_, sums_;
  Cast cast_;
};

}  // namespace

std::unique_ptr<Coder> make_cast(const Method& method, const Array& layout, Peers& /*peers*/) {
  const SmallFloat format = method.codec == "fp8"        ? fp8_e4m3
                            : method.codec == "bfloat16" ? bfloat16
                                                         : binary16;
  return std::make_unique<CastCoder>(method, layout, format);
}

}  // namespace undula::experiments
