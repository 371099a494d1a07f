// The separable block transforms. Each of 1,024 threads holds one line in registers, and lines change
// direction through LDS:
//
//   thread (z, x): along y   <- the whole group ->   (y, z): along x   <- within a wave ->   (y, x): along z
//
// So the 32 threads with one y own a plane. In a band-limited field many planes quantize to zero, and their
// waves skip two of the three transforms. A slab of 8 planes fits 64 KB of LDS and takes four rounds.
#pragma once

#include "core/dct.hpp"
#include "core/quantizer.hpp"
#include "core/wavelet.hpp"
#include "gpu/block_io.hpp"

namespace undula::gpu {

using Line = float[side];

// Indexed [y][z][x]. The odd pitch spreads both rows and columns over all banks.
constexpr int pitch = side + 1;

template <int Planes>
struct Slab {
  float at[Planes][side][pitch];
};

struct Basis {
  int rank;
  bool wavelet;               // for full lines
  const ShortDct* short_dct;  // null: every line counts as full, as in the published transform

  UNDULA_DEVICE bool is_short(int length) const { return short_dct != nullptr && length < side; }

  UNDULA_DEVICE void forward(Line& line) const {
    if (wavelet) return Wavelet<ScalarLanes>::forward<side>(line);
    Dct<ScalarLanes>::forward(line);
  }

  UNDULA_DEVICE void inverse(Line& line) const {
    if (wavelet) return Wavelet<ScalarLanes>::inverse<side>(line);
    Dct<ScalarLanes>::inverse(line);
  }
};

template <class Read>
UNDULA_DEVICE void gather(Line& line, Read&& read) {
  UNDULA_UNROLL
  for (int i = 0; i < side; ++i) line[i] = read(i);
}

UNDULA_DEVICE void clear(Line& line) {
  gather(line, [](int) { return 0.0F; });
}

// A line in LDS.
template <int Stride>
struct Strip {
  float* start;

  UNDULA_DEVICE float operator()(int i) const { return start[i * Stride]; }
  UNDULA_DEVICE void write(const Line& line) const {
    UNDULA_UNROLL
    for (int i = 0; i < side; ++i) start[i * Stride] = line[i];
  }
};

// Adds inputs `first` to `last` of a short DCT. They come from memory, since registers take no index.
template <class Read>
UNDULA_DEVICE void accumulate(Line& line, const float (*rows)[side], int length, int first, int last,
                              Read&& read) {
  UNDULA_KEEP_LOOP
  for (int i = first; i < last; ++i) {
    const float input = read(i);
    const auto* row = reinterpret_cast<const Quad<float>*>(rows[ShortDct::first_row(length) + i]);
    UNDULA_UNROLL
    for (int quad = 0; quad < side / 4; ++quad) {
      const Quad<float> weights = load_constant(row + quad);
      UNDULA_UNROLL
      for (int o = 0; o < 4; ++o) line[4 * quad + o] = fused(input, weights.at[o], line[4 * quad + o]);
    }
  }
}

template <class Read>
UNDULA_DEVICE void multiply(Line& line, const float (*rows)[side], int length, Read&& read) {
  clear(line);
  accumulate(line, rows, length, 0, length, read);
}

// Reads a line in order, and fills its gaps as the oracle does.
template <class Read>
class GapFiller {
 public:
  UNDULA_DEVICE GapFiller(Read read, int length, bool has_gaps) : read_(read) {
    UNDULA_KEEP_LOOP
    for (int i = 0; has_gaps && i < length && __builtin_isnan(held_); ++i) held_ = read_(i);
  }

  UNDULA_DEVICE float operator()(int i) {
    const float value = read_(i);
    return held_ = __builtin_isnan(value) ? held_ : value;
  }

 private:
  Read read_;
  float held_ = __builtin_nanf("");
};

// How a forward transform reads its lines: as they are, or with their gaps filled.
struct AsTheyAre {
  template <class Read>
  UNDULA_DEVICE Read operator()(Read read, int /*length*/) const {
    return read;
  }
};

struct Filled {
  bool has_gaps;

  template <class Read>
  UNDULA_DEVICE GapFiller<Read> operator()(Read read, int length) const {
    return {read, length, has_gaps};
  }
};

// The first transform, from the caller's samples; load(address) gives a working value.
template <class Sample, class Reading, class Load>
UNDULA_DEVICE void forward_column(const Basis& basis, const Site<Sample>& site, Reading reading, Load load,
                                  Line& line) {
  const ColumnView<Sample>& column = site.column;
  const auto within = [&](int y) { return y < column.last ? load(&column[y]) : 0.0F; };
  if (basis.rank == 1) return gather(line, within);
  if (basis.is_short(site.lengths.y)) {
    return multiply(line, basis.short_dct->forward, site.lengths.y, reading(within, site.lengths.y));
  }
  if (column.last == side) {
    gather(line, reading([&](int y) { return load(&column[y]); }, side));
  } else if (basis.short_dct == nullptr) {
    gather(line, within);
  } else {
    clear(line);
  }
  basis.forward(line);
}

enum class Plane { silent, live, not_finite };

// A plane whose energy is under this has no coefficient that reaches `steps`. An analysis function of the DCT
// has norm 1, and one of the wavelet a norm under 1.3 along each axis; the rest is room for rounding.
UNDULA_DEVICE float silence_under(float steps, float to_steps, bool wavelet) {
  const float size = steps / to_steps * (wavelet ? 0.58F : 0.99F);
  return size * size;
}

UNDULA_DEVICE Plane judge_plane(const Line& line, int rank, float silence) {
  float parts[4] = {};
  UNDULA_UNROLL
  for (int i = 0; i < side; ++i) parts[i % 4] = fused(line[i], line[i], parts[i % 4]);
  float energy = (parts[0] + parts[1]) + (parts[2] + parts[3]);
  if (rank == 3) {
    UNDULA_UNROLL
    for (int mask = 1; mask < side; mask *= 2) energy += shuffle_xor(energy, mask);
  }
  if (wave_any(!is_finite(energy))) return Plane::not_finite;
  return wave_any(energy >= silence) ? Plane::live : Plane::silent;
}

// With a negative `silence`, every plane is live.
template <class Reading>
UNDULA_DEVICE Plane forward_plane(float (&plane)[side][pitch], const Basis& basis, const LineLengths& lengths,
                                  Reading reading, float silence, Line& line) {
  const Strip<1> row = {plane[minor_index()]};
  gather(line, reading(row, lengths.x));
  const Plane state = silence < 0 ? Plane::live : judge_plane(line, basis.rank, silence);
  if (state != Plane::live) return state;
  if (basis.is_short(lengths.x)) {
    multiply(line, basis.short_dct->forward, lengths.x, reading(row, lengths.x));
  } else {
    basis.forward(line);
  }
  if (basis.rank < 3) return state;
  row.write(line);
  wave_sync();
  auto column = reading(Strip<pitch>{&plane[0][minor_index()]}, lengths.z);
  if (basis.is_short(lengths.z)) {
    multiply(line, basis.short_dct->forward, lengths.z, column);
  } else {
    gather(line, column);
    basis.forward(line);
  }
  return state;
}

// The other transforms, from `column` as forward_column left it. Where its plane is live, thread 32 a + b
// gets line (a, b) of the coefficients. The caller must pass a barrier before the slab is used again.
template <int Planes, class Reading>
UNDULA_DEVICE Plane forward_planes(Slab<Planes>& slab, const Basis& basis, const LineLengths& lengths,
                                   Reading reading, float silence, Line& column, Line& line) {
  Plane state = Plane::silent;
  UNDULA_KEEP_LOOP
  for (int first = 0; first < side; first += Planes) {
    if (first > 0) barrier();
    UNDULA_UNROLL
    for (int y = 0; y < Planes; ++y) slab.at[y][major_index()][minor_index()] = column[y];
    UNDULA_UNROLL
    for (int y = Planes; y < side; ++y) column[y - Planes] = column[y];
    barrier();
    if (Planes == side || major_index() / Planes == first / Planes) {
      state = forward_plane(slab.at[major_index() % Planes], basis, lengths, reading, silence, line);
    }
  }
  return state;
}

template <int Stride>
UNDULA_DEVICE void inverse_into(Strip<Stride> strip, const Basis& basis, int length, Line& line) {
  if (basis.is_short(length)) {
    strip.write(line);
    multiply(line, basis.short_dct->inverse, length, strip);
  } else {
    basis.inverse(line);
  }
  strip.write(line);
}

UNDULA_DEVICE void inverse_plane(float (&plane)[side][pitch], const Basis& basis, const LineLengths& lengths,
                                 Line& line) {
  const Strip<1> row = {plane[minor_index()]};
  if (basis.rank == 3) {
    inverse_into(Strip<pitch>{&plane[0][minor_index()]}, basis, lengths.z, line);
    wave_sync();
    gather(line, row);
  }
  inverse_into(row, basis, lengths.x, line);
}

// Remembers between blocks that a wave's plane of the slab still holds zeros.
struct PlaneMemory {
  bool zeros = false;
};

// The whole inverse. Waves that are `live` call fetch(line) for line (a, b) of the coefficients; the others
// have only zeros. Thread (z, x) gets its column of working values, and the slab is free on return.
template <int Planes, class Fetch>
UNDULA_DEVICE void inverse_block(Slab<Planes>& slab, PlaneMemory& memory, const Basis& basis,
                                 const LineLengths& lengths, bool live, Fetch fetch, Line& column) {
  const bool short_column = basis.is_short(lengths.y);
  if (Planes < side) clear(column);
  UNDULA_KEEP_LOOP
  for (int first = 0; first < side; first += Planes) {
    if (Planes == side || major_index() / Planes == first / Planes) {
      float(&plane)[side][pitch] = slab.at[major_index() % Planes];
      Line line;
      if (live) {
        fetch(line);
        inverse_plane(plane, basis, lengths, line);
      } else if (Planes < side || !memory.zeros) {
        clear(line);
        Strip<1>{plane[minor_index()]}.write(line);
      }
      memory.zeros = !live;
    }
    barrier();
    const auto read = [&](int y) { return slab.at[y - first][major_index()][minor_index()]; };
    if (short_column) {
      if (Planes == side) clear(column);
      accumulate(column, basis.short_dct->inverse, lengths.y, first, lesser(first + Planes, lengths.y), read);
    } else {
      UNDULA_UNROLL
      for (int y = 0; y < side; ++y)
        column[y] = y + Planes < side ? column[(y + Planes) % side] : read(first + y + Planes - side);
    }
    barrier();
  }
  if (!short_column && basis.rank > 1) basis.inverse(column);
}

template <class Sample>
UNDULA_DEVICE void store_values(const ColumnView<Sample>& column, const Scaling<Sample>& scaling,
                                Sample offset, const Line& values) {
  store_column(column, [&](int y) { return scaling.store(values[y], offset); });
}

}  // namespace undula::gpu
