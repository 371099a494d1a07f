// Stage: transform. Twin: reference_cpu/transform.cpp.
//
// Each of 1,024 threads holds one line in registers, and the lines change direction through LDS:
//
//   thread (z, x) transforms along y, and the whole workgroup exchanges its lines;
//   thread (y, z) transforms along x, and each wave exchanges its lines;
//   thread (y, x) transforms along z.
//
// So after the first transform, the 32 threads with one y own a plane. In a band-limited field, the energy of
// many planes proves that they quantize to all zeros, and their waves skip the other two transforms.
//
// The planes that are in LDS at once are a slab. It is the whole block, or 8 planes that take turns in 64 KB.
#pragma once

#include "core/quantizer.hpp"
#include "gpu/line_transform.hpp"
#include "gpu/reduce.hpp"
#include "gpu/transpose.hpp"

namespace undula::gpu {

// The odd pitch spreads both rows and columns over all banks. The padding does that for a patch of 4 planes
// by 8 columns.
constexpr int pitch = side + 1;
constexpr int plane_pitch = side * pitch + 8;

// A slab is indexed planes[y].at[z][x].
template <int Planes>
struct alignas(16) Slab {
  struct {
    float at[side][pitch];
    float padding[plane_pitch - side * pitch];
  } planes[Planes];
};

enum class PlaneState { all_zero, significant, not_finite };

// A plane whose energy is under this has no coefficient that reaches `steps`. An analysis function of the DCT
// has norm 1, and one of the wavelet a norm under 1.174 along each axis; the rest is room for rounding.
UNDULA_DEVICE float skip_energy_for(float steps, float to_steps, bool wavelet) {
  const float size = steps / to_steps * (wavelet ? 0.72F : 0.99F);
  return size * size;
}

// As a skip energy, this has every plane transformed without a look at its energy.
constexpr float skip_nothing = -1;

UNDULA_DEVICE float energy_of(const Line& line) {
  float parts[4] = {};
  UNDULA_UNROLL
  for (int i = 0; i < side; ++i) parts[i % 4] = fma(line[i], line[i], parts[i % 4]);
  return (parts[0] + parts[1]) + (parts[2] + parts[3]);
}

UNDULA_DEVICE float plane_energy(const Line& line) {
  return reduce_32(energy_of(line), [](float a, float b) { return a + b; });
}

UNDULA_DEVICE PlaneState classify_plane(const Line& line, int rank, float skip_energy) {
  if (skip_energy == skip_nothing) return PlaneState::significant;
  const float energy = rank == 3 ? plane_energy(line) : energy_of(line);
  if (wave_any(!is_finite(energy))) return PlaneState::not_finite;
  return wave_any(energy >= skip_energy) ? PlaneState::significant : PlaneState::all_zero;
}

// The same proof holds for the single lines along z, where it is much tighter.
UNDULA_DEVICE bool skips_lines_along_z(const Line& line, float skip_energy) {
  return skip_energy > 0 && !wave_any(energy_of(line) >= skip_energy);
}

// Transforms a plane along x and z. `line` runs along x, and also stands in its row of the plane.
UNDULA_DEVICE PlaneState forward_plane(float (&plane)[side][pitch], const LineTransform& transform,
                                       const LineLengths& lengths, float skip_energy, Line& line) {
  const LdsLine<1> row = {plane[minor_index()]};
  const PlaneState state = classify_plane(line, transform.rank, skip_energy);
  if (state != PlaneState::significant) return state;
  transform_line<Direction::forward>(row, transform, lengths.x,
                                     transform.rank == 3 ? Into::lds : Into::registers, line);
  if (transform.rank < 3) return state;
  wave_sync();
  const LdsLine<pitch> along_z = {&plane[0][minor_index()]};
  gather(line, along_z);
  if (skips_lines_along_z(line, skip_energy)) return PlaneState::all_zero;
  transform_line<Direction::forward>(along_z, transform, lengths.z, Into::registers, line);
  return state;
}

template <int Planes>
UNDULA_DEVICE bool owns_plane_from(int first) {
  return Planes == side || wave_uniform(major_index() / Planes) == first / Planes;
}

// Whether a line along y may be short. The whole workgroup agrees.
UNDULA_DEVICE bool has_short_columns(const LineTransform& transform, const LineLengths& lengths) {
  return transform.has_short_lines &&
         wave_any(transform.rank == 3 ? lengths.y < side : transform.rank == 2 && lengths.partial);
}

// Transforms along y where the slab is too small for all columns, so that short ones take turns at its rows.
// The slab must be free, and is free on return.
template <Direction Way, int Planes>
UNDULA_DEVICE void transform_columns_in_turn(Slab<Planes>& slab, const LineTransform& transform,
                                             const LineLengths& lengths, Line& column) {
  if (transform.rank == 1) return;
  const LdsLine<1> row = {slab.planes[major_index() % Planes].at[minor_index()]};
  const bool in_turn = has_short_columns(transform, lengths);
  UNDULA_KEEP_LOOP
  for (int first = 0; first < (in_turn ? side : Planes); first += Planes) {
    if (!in_turn || owns_plane_from<Planes>(first)) {
      if (in_turn) row.write(column);
      transform_line<Way>(row, transform, lengths.y, Into::registers, column);
    }
    if (in_turn) barrier();
  }
}

// This thread's column along y, as far as the slab has its planes.
template <int Planes>
UNDULA_DEVICE LdsLine<plane_pitch> column_in(Slab<Planes>& slab) {
  return {&slab.planes[0].at[major_index()][minor_index()]};
}

// Transforms along y into a slab of all planes.
UNDULA_DEVICE void forward_columns(Slab<side>& slab, const LineTransform& transform, int length,
                                   Line& column) {
  const auto in_lds = column_in(slab);
  if (transform.rank == 1 || transform.is_short(length)) in_lds.write(column);
  if (transform.rank > 1) transform_line<Direction::forward>(in_lds, transform, length, Into::lds, column);
}

// Exchanges the rows and the columns of this thread's plane. Each plane passes through a quarter of its size
// in the slab, so no wave waits for another. The slab must be free, and is not on return.
template <int Planes>
UNDULA_DEVICE void transpose_plane(Slab<Planes>& slab, Line& line) {
  static_assert(Planes * quarters >= side);
  transpose_by_quarters(slab.planes[major_index() / quarters].at + major_index() % quarters * quarter_size,
                        line);
}

// `forward_plane` for all planes at once. Whole lines are transformed in registers, so the waves need not
// take turns.
template <int Planes>
UNDULA_DEVICE PlaneState forward_whole_planes(Slab<Planes>& slab, const LineTransform& transform,
                                              float skip_energy, Line& line) {
  if (transform.rank == 3) barrier();  // the transposition needs the slab
  const PlaneState state = classify_plane(line, transform.rank, skip_energy);
  if (state != PlaneState::significant) return state;
  transform.forward(line);
  if (transform.rank < 3) return state;
  transpose_plane(slab, line);
  if (skips_lines_along_z(line, skip_energy)) return PlaneState::all_zero;
  transform.forward(line);
  return state;
}

// Transforms a block from its columns of working values. Where its plane is significant, thread 32 a + b gets
// line (a, b) of the coefficients. The caller must pass a barrier before the slab is used again.
template <int Planes>
UNDULA_DEVICE PlaneState forward_block(Slab<Planes>& slab, const LineTransform& transform,
                                       const LineLengths& lengths, float skip_energy, Line& column,
                                       Line& line) {
  float(&plane)[side][pitch] = slab.planes[major_index() % Planes].at;
  const LdsLine<1> row = {plane[minor_index()]};
  if constexpr (Planes == side) {
    forward_columns(slab, transform, lengths.y, column);
    barrier();
    gather(line, row);
    return forward_plane(plane, transform, lengths, skip_energy, line);
  }
  transform_columns_in_turn<Direction::forward>(slab, transform, lengths, column);
  clear(line);
  float* samples = column_in(slab).start;
  UNDULA_UNROLL
  for (int first = 0; first < side; first += Planes) {
    if (first > 0) barrier();
    UNDULA_UNROLL
    for (int y = 0; y < Planes; ++y) samples[y * plane_pitch] = column[first + y];
    barrier();
    if (owns_plane_from<Planes>(first)) gather(line, row);
  }
  if (!transform.has_short_lines && !transform.has_missing)
    return forward_whole_planes(slab, transform, skip_energy, line);
  // The planes are transformed in a second loop, since the columns and a transform do not fit the registers
  // together.
  PlaneState state = PlaneState::all_zero;
  UNDULA_KEEP_LOOP
  for (int first = 0; first < side; first += Planes) {
    barrier();
    if (!owns_plane_from<Planes>(first)) continue;
    row.write(line);
    state = forward_plane(plane, transform, lengths, skip_energy, line);
  }
  return state;
}

// Takes line (a, b) of the coefficients back along z and x, into the plane's rows.
UNDULA_DEVICE void inverse_plane(float (&plane)[side][pitch], const LineTransform& transform,
                                 const LineLengths& lengths, Line& line) {
  const LdsLine<1> row = {plane[minor_index()]};
  if (transform.rank == 3) {
    const LdsLine<pitch> in_lds = {&plane[0][minor_index()]};
    if (transform.is_short(lengths.z)) in_lds.write(line);
    transform_line<Direction::inverse>(in_lds, transform, lengths.z, Into::lds, line);
    wave_sync();
    gather(line, row);
  } else if (transform.is_short(lengths.x)) {
    row.write(line);
  }
  transform_line<Direction::inverse>(row, transform, lengths.x, Into::lds, line);
}

// Remembers from block to block which planes of the slab still hold zeros, so that those need not be written
// again. It lives in LDS, because a register would be spilled, and its load would wait behind the block's
// stores.
struct ZeroPlanes {
  bool zeros[side];

  // A barrier must follow.
  UNDULA_DEVICE void forget() {
    if (thread_index() < side) zeros[thread_index()] = false;
  }
  UNDULA_DEVICE bool holds_zeros() const { return zeros[major_index()]; }
  UNDULA_DEVICE void remember(bool all_zero) {
    if (minor_index() == 0) zeros[major_index()] = all_zero;
  }
};

// This takes the place of `ZeroPlanes` in a kernel that also uses its slab for something else.
struct NoZeroPlanes {
  UNDULA_DEVICE static bool holds_zeros() { return false; }
  UNDULA_DEVICE static void remember(bool /*all_zero*/) {}
};

// The inverse transform of a block. A wave whose planes are `significant` calls fetch(line) for line (a, b)
// of the coefficients, and the other waves have only zeros. Thread (z, x) gets its column of working values.
// The slab is free on return.
template <class Memory, class Fetch>
UNDULA_DEVICE void inverse_block(Slab<side>& slab, Memory& memory, const LineTransform& transform,
                                 const LineLengths& lengths, bool significant, Fetch fetch, Line& column) {
  float(&plane)[side][pitch] = slab.planes[major_index()].at;
  if (significant) {
    fetch(column);
    inverse_plane(plane, transform, lengths, column);
  } else if (!memory.holds_zeros()) {
    LdsLine<1>{plane[minor_index()]}.write({});
  }
  barrier();
  const bool in_slab = has_short_columns(transform, lengths);
  memory.remember(!significant && !in_slab);
  const auto in_lds = column_in(slab);
  gather(column, in_lds);
  if (!in_slab) barrier();
  if (transform.rank > 1)
    transform_line<Direction::inverse>(in_lds, transform, lengths.y, Into::registers, column);
  if (in_slab) barrier();
}

// The inverse of `forward_whole_planes`. The slab is free on return.
template <int Planes>
UNDULA_DEVICE void inverse_whole_planes(Slab<Planes>& slab, const LineTransform& transform, bool significant,
                                        Line& line) {
  if (significant && transform.rank == 3) {
    transform.inverse(line);
    transpose_plane(slab, line);
  }
  if (significant) transform.inverse(line);
  if (transform.rank == 3) barrier();
}

// As in the forward direction, a smaller slab takes one loop for the transforms and another for the exchange.
template <int Planes, class Memory, class Fetch>
UNDULA_DEVICE void inverse_block(Slab<Planes>& slab, Memory& /*memory*/, const LineTransform& transform,
                                 const LineLengths& lengths, bool significant, Fetch fetch, Line& column) {
  float(&plane)[side][pitch] = slab.planes[major_index() % Planes].at;
  const LdsLine<1> row = {plane[minor_index()]};
  Line line;
  clear(line);
  if (significant) fetch(line);
  if (transform.has_short_lines) {
    UNDULA_KEEP_LOOP
    for (int first = 0; first < side; first += Planes) {
      if (significant && owns_plane_from<Planes>(first)) {
        inverse_plane(plane, transform, lengths, line);
        gather(line, row);
      }
      barrier();
    }
  } else {
    inverse_whole_planes(slab, transform, significant, line);
  }
  const float* samples = column_in(slab).start;
  UNDULA_UNROLL
  for (int first = 0; first < side; first += Planes) {
    if (owns_plane_from<Planes>(first)) row.write(line);
    barrier();
    UNDULA_UNROLL
    for (int y = 0; y < Planes; ++y) column[first + y] = samples[y * plane_pitch];
    barrier();
  }
  transform_columns_in_turn<Direction::inverse>(slab, transform, lengths, column);
}

}  // namespace undula::gpu
