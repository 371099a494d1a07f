// Bitcomp's lossy mode, through the native interface of NVIDIA's nvCOMP 5.
#include "experiments/peers/peers.hpp"
#include "gpu/platform/runtime.hpp"

namespace undula::experiments {
namespace {

// Values of the library's enumerations.
constexpr int fp32_data = 9, lossy_to_signed = 1, default_algorithm = 0, sparse_algorithm = 1;

void check(int result) {
  if (result != 0) throw Failure(Fault::device, "Bitcomp failed with result " + std::to_string(result));
}

class Bitcomp : public Coder {
 public:
  Bitcomp(const Method& method, const Array& layout, Peers& peers)
      : compress_(peers.function<Compress>("bitcomp", "bitcompCompressLossy_fp32")),
        uncompress_(peers.function<Uncompress>("bitcomp", "bitcompUncompress")),
        get_size_(peers.function<GetSize>("bitcomp", "bitcompGetCompressedSize")),
        plan_(nullptr, peers.function<int(void*)>("bitcomp", "bitcompDestroyPlan")),
        stream_(peers.function<size_t(size_t)>("bitcomp", "bitcompMaxBuflen")(layout.bytes())),
        delta_(float(method.options.value)),
        queue_(method.queue) {
    const int algorithm = method.codec == "bitcomp" ? default_algorithm : sparse_algorithm;
    void* plan = nullptr;
    check(peers.function<CreatePlan>("bitcomp", "bitcompCreatePlan")(&plan, layout.bytes(), fp32_data,
                                                                     lossy_to_signed, algorithm));
    plan_.reset(plan);
    check(peers.function<int(void*, void*)>("bitcomp", "bitcompSetStream")(plan, queue_));
  }

  void encode(const Array& input) override {
    check(compress_(plan_.get(), input.data, stream_.data(), delta_));
  }
  void decode(const Array& output) override { check(uncompress_(plan_.get(), stream_.data(), output.data)); }

  uint64_t stream_bytes() override {
    gpu::synchronize(queue_);
    size_t bytes = 0;
    check(get_size_(stream_.data(), &bytes));
    return bytes;
  }

 private:
  using CreatePlan = int(void** plan, size_t bytes, int type, int mode, int algorithm);
  using Compress = int(void* plan, const void* input, void* stream, float delta);
  using Uncompress = int(void* plan, const void* stream, void* output);
  using GetSize = int(const void* stream, size_t* bytes);

  Compress* compress_;
  Uncompress* uncompress_;
  GetSize* get_size_;
  std::unique_ptr<void, int (*)(void*)> plan_;
  gpu::Buffer stream_;
  float delta_;
  gpu::Queue queue_;
};

}  // namespace

std::unique_ptr<Coder> make_bitcomp(const Method& method, const Array& layout, Peers& peers) {
  if (gpu::platform() != gpu::Platform::cuda) throw Absent{"Bitcomp needs an NVIDIA GPU"};
  return std::make_unique<Bitcomp>(method, layout, peers);
}

}  // namespace undula::experiments
