// Tells the byte order of IEEE binary32 samples from the samples themselves, for files that do not state it.
// In the wrong order the exponent comes from the last bits of the fraction. It then jumps about, or, if those
// bits are 0 as in whole numbers, makes the sample subnormal.
#pragma once

#include "io/encoding.hpp"
#include "io/file.hpp"

namespace undula::io {

class ByteOrderVotes {
 public:
  void add(Bytes samples) {
    for (size_t at = 0; at + 4 <= samples.size(); at += 4) {
      little_.take(uint32_t(load_unsigned(&samples[at], 4, false)));
      big_.take(uint32_t(load_unsigned(&samples[at], 4, true)));
    }
  }

  // Without a clear majority, the order is the machine's own.
  bool favour_big_endian() const { return 2 * big_.oddities < little_.oddities; }

 private:
  struct Reading {
    static constexpr int largest_usual_jump = 24;
    int last_exponent = -1;
    uint64_t oddities = 0;

    void take(uint32_t bits) {
      if (bits << 1 == 0) return;
      const int exponent = int(bits >> 23 & 255);
      const bool jumps = last_exponent >= 0 && abs(exponent - last_exponent) > largest_usual_jump;
      // A wave that dies away passes through the subnormals too, but in the wrong order those jump about.
      oddities += jumps || exponent == 0 ? 1 : 0;
      last_exponent = exponent;
    }
  };

  Reading little_, big_;
};

}  // namespace undula::io
