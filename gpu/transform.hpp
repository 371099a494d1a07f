// The separable block transforms. Each of 1,024 threads holds one line in registers, and lines change
// direction through LDS:
//
//   thread (z, x): along y   <- the whole group ->   (y, z): along x   <- within a wave ->   (y, x): along z
//
// So the 32 threads with one y own a plane. In a band-limited field many planes quantize to zero, and their
// waves skip two of the three transforms. A slab of 8 planes fits 64 KB of LDS and takes four rounds.
#pragma once

#include "core/quantizer.hpp"
#include "gpu/line.hpp"
#include "gpu/reduce.hpp"

namespace undula::gpu {

// The odd pitch spreads both rows and columns over all banks, and the padding does that for a patch of 4
// planes by 8 columns.
constexpr int pitch = side + 1;
constexpr int plane_pitch = side * pitch + 8;

// Indexed planes[y].at[z][x].
template <int Planes>
struct alignas(16) Slab {
  struct {
    float at[side][pitch];
    float padding[plane_pitch - side * pitch];
  } planes[Planes];
};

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

UNDULA_DEVICE float plane_energy(const Line& line) {
  return fold_32(energy_of(line), [](float a, float b) { return a + b; });
}

UNDULA_DEVICE Plane judge_plane(const Line& line, int rank, float silence) {
  const float energy = rank == 3 ? plane_energy(line) : energy_of(line);
  if (wave_any(!is_finite(energy))) return Plane::not_finite;
  return wave_any(energy >= silence) ? Plane::live : Plane::silent;
}

// From a line along x, which is also in its row of the plane. With a negative `silence`, every plane is live.
UNDULA_DEVICE Plane forward_plane(float (&plane)[side][pitch], const Method& method,
                                  const LineLengths& lengths, float silence, Line& line) {
  const Strip<1> row = {plane[minor_index()]};
  const Plane state = silence < 0 ? Plane::live : judge_plane(line, method.rank, silence);
  if (state != Plane::live) return state;
  transform_line<Direction::forward>(row, method, lengths.x, method.rank == 3 ? Into::strip : Into::registers,
                                     line);
  if (method.rank < 3) return state;
  wave_sync();
  const Strip<pitch> column = {&plane[0][minor_index()]};
  gather(line, column);
  // The same proof for single lines, which is much tighter.
  if (silence > 0 && !wave_any(energy_of(line) >= silence)) return Plane::silent;
  transform_line<Direction::forward>(column, method, lengths.z, Into::registers, line);
  return state;
}

template <int Planes>
UNDULA_DEVICE bool owns_plane_from(int first) {
  return Planes == side || wave_uniform(major_index() / Planes) == first / Planes;
}

// Whether a line along y may be short. The whole group agrees.
UNDULA_DEVICE bool has_short_columns(const Method& method, const LineLengths& lengths) {
  return method.matrices != nullptr &&
         wave_any(method.rank == 3 ? lengths.y < side : method.rank == 2 && lengths.ragged);
}

// The transform along y where the slab is too small for all columns: short ones take turns at its rows.
// The slab must be free, and is free on return.
template <Direction Way, int Planes>
UNDULA_DEVICE void transform_columns_in_turn(Slab<Planes>& slab, const Method& method,
                                             const LineLengths& lengths, Line& column) {
  if (method.rank == 1) return;
  const Strip<1> row = {slab.planes[major_index() % Planes].at[minor_index()]};
  const bool in_turn = has_short_columns(method, lengths);
  UNDULA_KEEP_LOOP
  for (int first = 0; first < (in_turn ? side : Planes); first += Planes) {
    if (!in_turn || owns_plane_from<Planes>(first)) {
      if (in_turn) row.write(column);
      transform_line<Way>(row, method, lengths.y, Into::registers, column);
    }
    if (in_turn) barrier();
  }
}

UNDULA_DEVICE Strip<plane_pitch> column_in(Slab<side>& slab) {
  return {&slab.planes[0].at[major_index()][minor_index()]};
}

// The first transform, into a slab of all planes.
UNDULA_DEVICE void forward_columns(Slab<side>& slab, const Method& method, int length, Line& column) {
  const auto strip = column_in(slab);
  if (method.rank == 1 || method.is_short(length)) strip.write(column);
  if (method.rank > 1) transform_line<Direction::forward>(strip, method, length, Into::strip, column);
}

// The whole transform, from a column of working values. Where its plane is live, thread 32 a + b gets line
// (a, b) of the coefficients. The caller must pass a barrier before the slab is used again.
template <int Planes>
UNDULA_DEVICE Plane forward_block(Slab<Planes>& slab, const Method& method, const LineLengths& lengths,
                                  float silence, Line& column, Line& line) {
  float(&plane)[side][pitch] = slab.planes[major_index() % Planes].at;
  const Strip<1> row = {plane[minor_index()]};
  if constexpr (Planes == side) {
    forward_columns(slab, method, lengths.y, column);
    barrier();
    gather(line, row);
    return forward_plane(plane, method, lengths, silence, line);
  }
  transform_columns_in_turn<Direction::forward>(slab, method, lengths, column);
  clear(line);
  UNDULA_UNROLL
  for (int first = 0; first < side; first += Planes) {
    if (first > 0) barrier();
    UNDULA_UNROLL
    for (int y = 0; y < Planes; ++y) slab.planes[y].at[major_index()][minor_index()] = column[first + y];
    barrier();
    if (owns_plane_from<Planes>(first)) gather(line, row);
  }
  // Rounds of their own, since the columns and a transform do not fit the registers together.
  Plane state = Plane::silent;
  UNDULA_KEEP_LOOP
  for (int first = 0; first < side; first += Planes) {
    barrier();
    if (!owns_plane_from<Planes>(first)) continue;
    row.write(line);
    state = forward_plane(plane, method, lengths, silence, line);
  }
  return state;
}

// From line (a, b) of the coefficients to the plane's rows.
UNDULA_DEVICE void inverse_plane(float (&plane)[side][pitch], const Method& method,
                                 const LineLengths& lengths, Line& line) {
  const Strip<1> row = {plane[minor_index()]};
  if (method.rank == 3) {
    const Strip<pitch> strip = {&plane[0][minor_index()]};
    if (method.is_short(lengths.z)) strip.write(line);
    transform_line<Direction::inverse>(strip, method, lengths.z, Into::strip, line);
    wave_sync();
    gather(line, row);
  } else if (method.is_short(lengths.x)) {
    row.write(line);
  }
  transform_line<Direction::inverse>(row, method, lengths.x, Into::strip, line);
}

// In LDS, from block to block: which planes of the slab still hold zeros. A register would be spilled, and
// its load would wait behind the block's stores.
struct PlaneMemory {
  bool zeros[side];

  // A barrier must follow.
  UNDULA_DEVICE void forget() {
    if (thread_index() < side) zeros[thread_index()] = false;
  }
};

// The whole inverse. Waves that are `live` call fetch(line) for line (a, b) of the coefficients; the others
// have only zeros. Thread (z, x) gets its column of working values, and the slab is free on return.
template <class Fetch>
UNDULA_DEVICE void inverse_block(Slab<side>& slab, PlaneMemory* memory, const Method& method,
                                 const LineLengths& lengths, bool live, Fetch fetch, Line& column) {
  float(&plane)[side][pitch] = slab.planes[major_index()].at;
  if (live) {
    fetch(column);
    inverse_plane(plane, method, lengths, column);
  } else if (memory == nullptr || !memory->zeros[major_index()]) {
    Strip<1>{plane[minor_index()]}.write({});
  }
  barrier();
  const bool in_slab = has_short_columns(method, lengths);
  if (memory != nullptr && minor_index() == 0) memory->zeros[major_index()] = !live && !in_slab;
  const auto strip = column_in(slab);
  gather(column, strip);
  if (!in_slab) barrier();
  if (method.rank > 1) transform_line<Direction::inverse>(strip, method, lengths.y, Into::registers, column);
  if (in_slab) barrier();
}

// As in the forward direction, a smaller slab gives the transforms rounds of their own.
template <int Planes, class Fetch>
UNDULA_DEVICE void inverse_block(Slab<Planes>& slab, PlaneMemory* /*memory*/, const Method& method,
                                 const LineLengths& lengths, bool live, Fetch fetch, Line& column) {
  float(&plane)[side][pitch] = slab.planes[major_index() % Planes].at;
  const Strip<1> row = {plane[minor_index()]};
  Line line;
  clear(line);
  UNDULA_KEEP_LOOP
  for (int first = 0; first < side; first += Planes) {
    if (live && owns_plane_from<Planes>(first)) {
      fetch(line);
      inverse_plane(plane, method, lengths, line);
      gather(line, row);
    }
    barrier();
  }
  UNDULA_UNROLL
  for (int first = 0; first < side; first += Planes) {
    if (owns_plane_from<Planes>(first)) row.write(line);
    barrier();
    UNDULA_UNROLL
    for (int y = 0; y < Planes; ++y) column[first + y] = slab.planes[y].at[major_index()][minor_index()];
    barrier();
  }
  transform_columns_in_turn<Direction::inverse>(slab, method, lengths, column);
}

}  // namespace undula::gpu
