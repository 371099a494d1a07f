// The coder for host arrays. Each call has finished when it returns.
#include <cstring>

#include "api/store/coder.hpp"
#include "cpu_pipeline/correlation.hpp"
#include "cpu_pipeline/thread_pool.hpp"

namespace undula::store {
namespace {

template <class Word>
void copy_row(const cpu::RowPiece& row) {
  auto* to = static_cast<std::byte*>(row.written);
  const auto* from = static_cast<const std::byte*>(row.second);
  constexpr auto bytes = int64_t(sizeof(Word));
  if (row.step.of[0] == 1 && row.step.of[1] == 1) {
    std::memcpy(to, from, row.length * bytes);
    return;
  }
  for (int64_t i = 0; i < row.length; ++i)
    std::memcpy(to + i * row.step.of[0] * bytes, from + i * row.step.of[1] * bytes, bytes);
}

class CpuCoder final : public Coder {
 public:
  explicit CpuCoder(const api::Options& options) : plans_(options), pool_(options.threads) {}

  bool on_device() const override { return false; }
  Memory allocate(uint64_t bytes) override { return host_memory(bytes); }

  void copy(const Samples& to, const Samples& from) override {
    for_each_piece(to, from, from, to.type == SampleType::f32 ? copy_row<uint32_t> : copy_row<uint64_t>);
  }

  void correlate(const Samples& image, const Samples& snapshot, const Samples& other,
                 double weight) override {
    for_each_piece(image, snapshot, other,
                   [&](const cpu::RowPiece& row) { cpu::correlate_row(row, image.type, weight); });
  }

  void start_encoding(const Samples& samples, const EncodeRequest& request) override {
    api::Plan& plan = plans_.of(samples.shape, samples.type);
    const bool in_one_pass = request.measuring == Measuring::in_one_pass;
    RmsBefore before = {};
    if (request.needs_exact_rms())
      before.exact = plan.rms({.data = samples.data, .strides = samples.strides.data()});
    if (in_one_pass) {
      const Samples probe = samples.probe();
      before.probed = plans_.for_probe(probe).rms({.data = probe.data, .strides = probe.strides.data()});
    }
    const double peak = request.rule(samples).peak_before(0, before);
    const double rms = max(peak, request.floor);
    if (room_.size < plan.max_stream_bytes())
      room_ = {host_memory(plan.max_stream_bytes()), plan.max_stream_bytes()};
    double measured = 0;
    const api::Input input = {.data = samples.data,
                              .strides = samples.strides.data(),
                              .rms = rms,
                              .measured_rms = in_one_pass ? &measured : nullptr};
    Stream stream = {room_.data, plan.encode(input, std::span(room_.data.get(), room_.size))};
    stream.fusable = cpu::is_fusable(api::inspect(stream.bytes()), stream.bytes());
    encoded_ = {stream, PeakRule::raised(peak, measured), rms};
  }

  bool must_finish() const override { return true; }
  Encoded finish_encoding() override { return encoded_; }

  void decode(const Stream& stream, const Shape& shape, const Window& window, const Samples& out) override {
    plans_.of(shape, out.type)
        .decode(stream.bytes(), {.data = out.data, .strides = out.strides.data(), .window = window});
  }

  bool correlate_fused(const Stream& stream, const Samples& image, const Samples& other,
                       double weight) override {
    api::Plan& plan = plans_.of(image.shape, image.type);
    if (!stream.fusable || plan.grid().rank == 1 || plan.backend() == api::Backend::gpu) return false;
    plan.correlate(stream.bytes(), plan.field(image.data, image.strides.data()),
                   {plan.field(other.data, other.strides.data()), weight});
    return true;
  }

 private:
  template <class Work>
  void for_each_piece(const Samples& written, const Samples& second, const Samples& third, const Work& work) {
    constexpr int64_t longest_piece = 16384;
    const Rows rows = rows_of(written, second, third);
    const auto pieces = uint32_t(divide_up(rows.length, longest_piece));
    pool_.size_for(uint32_t(sample_count(written.shape) / (4 * longest_piece)));
    const auto in_a_run = uint32_t(4 * longest_piece / min(rows.length, longest_piece));
    pool_.for_each(rows.count * pieces, in_a_run, [&](cpu::Worker&, uint32_t task) {
      const Rows::PerArray start = rows.start(task / pieces);
      const int64_t first = task % pieces * longest_piece;
      const auto at = [&](int array, const Samples& samples) {
        return static_cast<std::byte*>(samples.data) +
               (start.of[array] + first * rows.step.of[array]) * sample_bytes(samples.type);
      };
      work(cpu::RowPiece{at(0, written), at(1, second), at(2, third), rows.step,
                         min(longest_piece, rows.length - first)});
    });
  }

  Plans plans_;
  cpu::ThreadPool pool_;
  Stream room_;
  Encoded encoded_ = {};
};

}  // namespace

std::unique_ptr<Coder> make_cpu_coder(const api::Options& options) {
  return std::make_unique<CpuCoder>(options);
}

}  // namespace undula::store
