// Loads and stores a word at any byte of a published body. Twin: reference_cpu/published/bytes.hpp.
#pragma once

#include "fast_cpu/vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

HWY_INLINE uint32_t load_word(const uint8_t* at) {
  uint32_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

HWY_INLINE void store_word(uint8_t* at, uint32_t word) { std::memcpy(at, &word, sizeof word); }

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
