// The `ans` codec, a block at a time. The arguments are those of BlockKernels.
#pragma once

#include "core/block_kernels.hpp"

namespace undula::reference {

CodedBlock encode_ans(const Field& field, const Coding& coding, uint32_t block, uint32_t* body,
                      void* workspace);

// A raw block has no error. One that ends up raw only for its size is counted as if coded, which is safe.
double ans_error(const Field& field, const Coding& coding, uint32_t block, void* workspace);

void decode_ans(const Field& window, const Quantization& quantization, uint32_t block,
                std::span<const uint32_t> body, void* workspace);

}  // namespace undula::reference
