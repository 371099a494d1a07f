// The `ans` codec for one block: the order of its stages, and the layout of its body.
//
//   encode: load -> statistics -> mode decision -> transform -> quantizer -> outliers -> entropy coder
//   decode: entropy coder -> quantizer -> transform -> outliers -> store
//
// The arguments are those of `BlockKernels`.
#pragma once

#include "core/block_kernels.hpp"

namespace undula::reference {

CodedBlock encode_ans(const Field& field, const Coding& coding, uint32_t block, uint32_t* body);

// A raw block has no error. One that ends up raw only for its size counts as if it were coded, which is safe.
double ans_error(const Field& field, const Coding& coding, uint32_t block);

double ans_cost(const Field& field, const Coding& coding, uint32_t block);

void decode_ans(const Field& window, const Quantization& quantization, uint32_t block,
                std::span<const uint32_t> body);

}  // namespace undula::reference
