// From an `ans` block's samples to its levels, and back.
#pragma once

#include "reference_cpu/ans/groups.hpp"

namespace undula::reference {

template <class Sample>
struct AnsBlock {
  ans::Head head;
  Sample offset;
  Groups groups;
  Cube<float> coefficients;
};

// Chooses the offset, the transform and the step. False if the block is not representable.
template <class Sample>
bool quantize_groups(const BlockShape& shape, const Coding& coding, const Cube<Sample>& samples,
                     AnsBlock<Sample>& block);

// The squared error between the coefficients, as quantize_groups left them, and their levels.
template <class Sample>
double coefficient_error(int rank, const Quantization& quantization, const AnsBlock<Sample>& block);

// The samples before any list applies. Overwrites the coefficients.
template <class Sample>
void reconstruct_groups(const BlockShape& shape, const Quantization& quantization, AnsBlock<Sample>& block,
                        Cube<Sample>& decoded);

}  // namespace undula::reference
