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
  bool has_gaps = false;      // forward: a NaN is a missing sample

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

UNDULA_DEVICE float largest_of_four(const float* values) {
  return __builtin_fmaxf(__builtin_fmaxf(magnitude(values[0]), magnitude(values[1])),
                         __builtin_fmaxf(magnitude(values[2]), magnitude(values[3])));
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
  float next = first < last ? read(first) : 0;
  UNDULA_KEEP_LOOP
  for (int i = first; i < last; ++i) {
    const float input = next;
    if (i + 1 < last) next = read(i + 1);
    const auto* row = reinterpret_cast<const Quad<float>*>(rows[ShortDct::first_row(length) + i]);
    UNDULA_UNROLL
    for (int quad = 0; quad < side / 4; ++quad) {
      if (quad >= 2 && quad % 2 == 0 && 4 * quad >= length) break;
      const Quad<float> weights = load_constant(row + quad);
      UNDULA_UNROLL
      for (int o = 0; o < 4; ++o) line[4 * quad + o] = fused(input, weights.at[o], line[4 * quad + o]);
    }
  }
}

// A short DCT from registers to LDS, an output at a time; `rows` is the matrix of the other direction. Lanes
// with a full line do nothing. No lane changes its line, so the two kinds need no second set of registers.
template <int Stride>
UNDULA_DEVICE void multiply_into(Strip<Stride> strip, const float (*rows)[side], int length,
                                 const Line& line) {
  UNDULA_KEEP_LOOP
  for (int o = 0; o < length % side; ++o) {
    const auto* row = reinterpret_cast<const Quad<float>*>(rows[ShortDct::first_row(length) + o]);
    float sum = 0;
    UNDULA_UNROLL
    for (int quad = 0; quad < side / 4; ++quad) {
      if (quad >= 2 && quad % 2 == 0 && 4 * quad >= length) break;
      const Quad<float> weights = load_constant(row + quad);
      UNDULA_UNROLL
      for (int i = 0; i < 4; ++i) sum = fused(line[4 * quad + i], weights.at[i], sum);
    }
    strip.start[o * Stride] = sum;
  }
}

// `?:` between two elements would choose an address, which puts the line in memory.
UNDULA_DEVICE float either(bool first, float a, float b) { return first ? a : b; }

// The oracle's filling of gaps. Past `length` the line holds zeros, before and after.
UNDULA_DEVICE void fill_gaps(Line& line, int length) {
  UNDULA_UNROLL
  for (int i = 1; i < side; ++i)
    line[i] = either(__builtin_isnan(line[i]) || i >= length, line[i - 1], line[i]);
  UNDULA_UNROLL
  for (int i = side - 2; i >= 0; --i) line[i] = either(__builtin_isnan(line[i]), line[i + 1], line[i]);
  gather(line, [&](int i) { return i < length ? line[i] : 0.0F; });
}

// Transforms a line that is also in `strip`. With `to_strip` the result goes there, and otherwise to `line`.
template <int Stride>
UNDULA_DEVICE void forward_line(Strip<Stride> strip, const Basis& basis, int length, bool to_strip,
                                Line& line) {
  if (basis.has_gaps) fill_gaps(line, length);
  const bool is_short = basis.is_short(length);
  const bool any_short = basis.short_dct != nullptr && wave_any(is_short);
  if (any_short) multiply_into(strip, basis.short_dct->inverse, length, line);
  if (!any_short || wave_any(!is_short)) basis.forward(line);
  if (to_strip && !is_short) strip.write(line);
  if (!to_strip && is_short) gather(line, strip);
}

// The first transform where it is short, from the caller's samples; convert(sample) gives a working value.
template <class Sample, class Convert>
UNDULA_DEVICE void forward_short_column(const Basis& basis, const Site<Sample>& site, Convert convert,
                                        Line& line) {
  const int length = site.lengths.y;
  const auto read = [&](int y) {
    return y < site.column.last ? convert(load_constant(&site.column[y])) : 0.0F;
  };
  float held = __builtin_nanf("");
  UNDULA_KEEP_LOOP
  for (int y = 0; basis.has_gaps && y < length && __builtin_isnan(held); ++y) held = read(y);
  clear(line);
  accumulate(line, basis.short_dct->forward, length, 0, length, [&](int y) {
    const float value = read(y);
    return held = basis.has_gaps && __builtin_isnan(value) ? held : value;
  });
  if (basis.has_gaps) gather(line, [&](int y) { return y < length ? line[y] : 0.0F; });
}

enum class Plane { silent, live, not_finite };

// A plane whose energy is under this has no coefficient that reaches `steps`. An analysis function of the DCT
// has norm 1, and one of the wavelet a norm under 1.174 along each axis; the rest is room for rounding.
UNDULA_DEVICE float silence_under(float steps, float to_steps, bool wavelet) {
  const float size = steps / to_steps * (wavelet ? 0.72F : 0.99F);
  return size * size;
}

UNDULA_DEVICE float energy_of(const Line& line) {
  float parts[4] = {};
  UNDULA_UNROLL
  for (int i = 0; i < side; ++i) parts[i % 4] = fused(line[i], line[i], parts[i % 4]);
  return (parts[0] + parts[1]) + (parts[2] + parts[3]);
}

UNDULA_DEVICE Plane judge_plane(const Line& line, int rank, float silence) {
  float energy = energy_of(line);
  if (rank == 3) {
    UNDULA_UNROLL
    for (int mask = 1; mask < side; mask *= 2) energy += shuffle_xor(energy, mask);
  }
  if (wave_any(!is_finite(energy))) return Plane::not_finite;
  return wave_any(energy >= silence) ? Plane::live : Plane::silent;
}

// From a line along x, which is also in its row of the plane. With a negative `silence`, every plane is live.
UNDULA_DEVICE Plane forward_plane(float (&plane)[side][pitch], const Basis& basis, const LineLengths& lengths,
                                  float silence, Line& line) {
  const Strip<1> row = {plane[minor_index()]};
  const Plane state = silence < 0 ? Plane::live : judge_plane(line, basis.rank, silence);
  if (state != Plane::live) return state;
  forward_line(row, basis, lengths.x, basis.rank == 3, line);
  if (basis.rank < 3) return state;
  wave_sync();
  const Strip<pitch> column = {&plane[0][minor_index()]};
  gather(line, column);
  // The same proof for single lines, which is much tighter.
  if (silence > 0 && !wave_any(energy_of(line) >= silence)) return Plane::silent;
  forward_line(column, basis, lengths.z, false, line);
  return state;
}

template <int Planes>
UNDULA_DEVICE bool owns_plane_from(int first) {
  return Planes == side || wave_uniform(major_index() / Planes) == first / Planes;
}

// The other transforms, from `column` after its transform. Where its plane is live, thread 32 a + b
// gets line (a, b) of the coefficients. The caller must pass a barrier before the slab is used again.
template <int Planes>
UNDULA_DEVICE Plane forward_planes(Slab<Planes>& slab, const Basis& basis, const LineLengths& lengths,
                                   float silence, const Line& column, Line& line) {
  float(&plane)[side][pitch] = slab.at[major_index() % Planes];
  const Strip<1> row = {plane[minor_index()]};
  if (Planes < side) clear(line);
  UNDULA_UNROLL
  for (int first = 0; first < side; first += Planes) {
    if (first > 0) barrier();
    UNDULA_UNROLL
    for (int y = 0; y < Planes; ++y) slab.at[y][major_index()][minor_index()] = column[first + y];
    barrier();
    if (owns_plane_from<Planes>(first)) gather(line, row);
  }
  if (Planes == side) return forward_plane(plane, basis, lengths, silence, line);
  // Rounds of their own, since the columns and a transform do not fit the registers together.
  Plane state = Plane::silent;
  UNDULA_KEEP_LOOP
  for (int first = 0; first < side; first += Planes) {
    barrier();
    if (!owns_plane_from<Planes>(first)) continue;
    row.write(line);
    state = forward_plane(plane, basis, lengths, silence, line);
  }
  return state;
}

template <int Stride>
UNDULA_DEVICE void inverse_into(Strip<Stride> strip, const Basis& basis, int length, Line& line) {
  const bool is_short = basis.is_short(length);
  const bool any_short = basis.short_dct != nullptr && wave_any(is_short);
  if (any_short) {
    strip.write(line);  // for its zeros past the length
    multiply_into(strip, basis.short_dct->forward, length, line);
  }
  if (!any_short || wave_any(!is_short)) basis.inverse(line);
  if (!is_short) strip.write(line);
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
  const bool any_short = basis.short_dct != nullptr && wave_any(short_column);
  float(&plane)[side][pitch] = slab.at[major_index() % Planes];
  const Strip<1> row = {plane[minor_index()]};
  Line line;
  clear(line);
  // As in the forward direction, a slab of 8 planes gives the transforms rounds of their own.
  UNDULA_KEEP_LOOP
  for (int first = 0; first < side; first += Planes) {
    if (live && owns_plane_from<Planes>(first)) {
      fetch(line);
      inverse_plane(plane, basis, lengths, line);
      if (Planes < side) gather(line, row);
    }
    if (Planes < side) barrier();
  }
  if (Planes < side) clear(column);
  UNDULA_KEEP_LOOP
  for (int first = 0; first < side; first += Planes) {
    if (Planes < side && owns_plane_from<Planes>(first)) row.write(line);
    if (Planes == side && !live && !memory.zeros) row.write({});
    memory.zeros = !live;
    barrier();
    const auto read = [&](int y) { return slab.at[y - first][major_index()][minor_index()]; };
    const auto shifted = [&](int y) {
      return y + Planes < side ? column[(y + Planes) % side] : read(first + y + Planes - side);
    };
    if (any_short) {
      gather(column, [&](int y) { return !short_column ? shifted(y) : Planes < side ? column[y] : 0.0F; });
      accumulate(column, basis.short_dct->inverse, lengths.y, first,
                 short_column ? lesser(first + Planes, lengths.y) : 0, read);
    } else {
      gather(column, shifted);
    }
    barrier();
  }
  if (!short_column && basis.rank > 1) basis.inverse(column);
}

}  // namespace undula::gpu
