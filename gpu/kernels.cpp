#include "gpu/kernels.hpp"

#include "core/codecs.hpp"
#include "gpu/ans/codec.hpp"
#include "gpu/published/codec.hpp"

namespace undula::gpu {

std::unique_ptr<BatchKernels> make_kernels(const Request& request, const Machine& machine,
                                           const Scratch& scratch) {
  if (row_of(request.settings.codec).family == Family::ans)
    return std::make_unique<AnsKernels>(machine, make_grid(request.shape, request.blocking), scratch);
  return std::make_unique<PublishedKernels>(request.settings.codec, machine, scratch);
}

}  // namespace undula::gpu
