// Chooses the block kernels of a CPU backend, by the codec's row of the table.
#pragma once

#include "core/lapped/kernels.hpp"

namespace undula::cpu {

class Kernels {
 public:
  // Without `simd`, or on a processor that has no SIMD target, the oracle takes every block.
  Kernels(Codec codec, bool simd);

  // Calls one member of `BlockKernels`. The oracle takes the blocks that the SIMD kernel declines.
  template <class Member, class... Arguments>
  auto call(Member member, const Arguments&... arguments) const {
    if (simd_ != nullptr) {
      if (auto result = (simd_->*member)(arguments...)) return result;
    }
    return (oracle_->*member)(arguments...);
  }

 private:
  const BlockKernels* simd_ = nullptr;
  const BlockKernels* oracle_;
};

const lapped::Kernels& lapped_kernels(bool simd);

}  // namespace undula::cpu
