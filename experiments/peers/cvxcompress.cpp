// Chevron's CvxCompress, through its C interface, with blocks of side 32 and a global RMS.
#include <omp.h>

#include <climits>

#include "experiments/peers/peers.hpp"
#include "experiments/support/machine.hpp"

namespace undula::experiments {
namespace {

// The library leaves its thread count behind as OpenMP's default.
struct KeptThreadCount {
  int threads = omp_get_max_threads();
  ~KeptThreadCount() { omp_set_num_threads(threads); }
};

class CvxCompress : public Coder {
 public:
  CvxCompress(const Method& method, const Grid& grid, Peers& peers)
      : compress_(peers.function<Compress>("cvxcompress", "cvx_compress_th")),
        decompress_(peers.function<Decompress>("cvxcompress", "cvx_decompress_inplace_th")),
        nx_(int(grid.extent.x)),
        ny_(int(grid.extent.y)),
        nz_(int(grid.extent.z)),
        threads_(thread_count(method.options.threads)),
        scale_(float(method.options.value)),
        // It takes no capacity, and may store every padded block raw.
        stream_(allocate((grid.blocks + 1) * uint64_t(5) * block_samples, false)) {}

  void encode(const Array& input) override {
    const KeptThreadCount kept;
    compress_(scale_, input.data, nx_, ny_, nz_, side, side, nz_ == 1 ? 1 : side, false, stream_.get(),
              threads_, &length_);
  }

  void decode(const Array& output) override {
    const KeptThreadCount kept;
    decompress_(output.data, nx_, ny_, nz_, stream_.get(), threads_, length_);
  }

  uint64_t stream_bytes() override { return uint64_t(length_); }

 private:
  using Compress = float(float scale, void* volume, int nx, int ny, int nz, int bx, int by, int bz,
                         bool local_rms, void* stream, int threads, long* length);
  using Decompress = void(void* volume, int nx, int ny, int nz, void* stream, int threads, long length);

  Compress* compress_;
  Decompress* decompress_;
  int nx_, ny_, nz_, threads_;
  float scale_;
  std::shared_ptr<void> stream_;
  long length_ = 0;
};

}  // namespace

std::unique_ptr<Coder> make_cvxcompress(const Method& method, const Array& layout, Peers& peers) {
  const Grid grid = make_grid(layout.shape);
  if (grid.rank == 1 || grid.item_axes > 0 || layout.count() > INT_MAX) {
    throw Failure(Fault::unsupported, "cvxcompress is run on planes and volumes of under 2^31 samples");
  }
  return std::make_unique<CvxCompress>(method, grid, peers);
}

}  // namespace undula::experiments
