// The wavefields that codecs are measured on. Cell, time step and wavelet are the same at every size, so a
// block holds the same number of wavelengths; the model is stretched over the grid.
#pragma once

#include "experiments/solver/setup.hpp"

namespace undula::solver {

// Puts a Ricker wavelet of this peak frequency at each point, delayed so that it starts from rest.
Traces ricker_sources(std::vector<Triple> points, double frequency, double time_step);

// The shot has one source, four cells under the surface, a little off centre. A larger grid gets one for
// every 512 cells along each axis, so that it fills in as many steps as 512^3 does.
Shot benchmark_shot(Triple extent, const Setup& setup = {});

// By these steps the waves have crossed part of the grid, and most of it. They are 1400 and 3000 from a side
// of 512 up, and sooner in proportion on smaller grids.
int early_step(Triple extent);
int late_step(Triple extent);

// Returns a solver at step 0 of the benchmark shot.
std::unique_ptr<Solver> start_benchmark(const Setup& setup, Triple extent, Device device, int threads = 0);

}  // namespace undula::solver
