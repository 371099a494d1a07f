#pragma once

#include "core/portable.hpp"

namespace undula {

// A sample of an array's blocks: one from each run of `stride`, at a place that follows no axis. The blocks
// of the sample are numbered from 0. With a stride of 1, it is all blocks.
struct BlockSample {
  uint32_t count, stride;

  UNDULA_SHARED static constexpr BlockSample of(uint32_t blocks, uint32_t stride) {
    return {blocks / stride, stride};
  }

  // The top four bits of a multiplicative hash give the place in the run.
  UNDULA_SHARED uint32_t block(uint32_t number) const {
    return number * stride + (number * 0x9E3779B1U >> 28) * stride / 16;
  }
  UNDULA_SHARED uint32_t number(uint32_t block) const { return block / stride; }
  // The number of the sample's first block from `candidate` on, or `count` if there is none.
  UNDULA_SHARED uint32_t first_from(uint32_t candidate) const {
    return min(number(candidate) + (block(number(candidate)) < candidate ? 1 : 0), count);
  }
  UNDULA_SHARED bool holds(uint32_t candidate) const {
    return number(candidate) < count && block(number(candidate)) == candidate;
  }
};

}  // namespace undula
