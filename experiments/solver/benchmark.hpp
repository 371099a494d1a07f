// The wavefields that codecs are measured on. Cell, time step and wavelet are the same at every size, so a
// block holds the same number of wavelengths; the model is stretched over the grid.
#pragma once

#include "experiments/solver/solver.hpp"

namespace undula::solver {

constexpr double benchmark_frequency = 8;  // Hz

// A Ricker wavelet of this peak frequency at each point, delayed so that it starts from rest.
Traces ricker_sources(std::vector<Triple> points, double frequency, double time_step);

// One source four cells under the surface, a little off centre. A larger grid gets one for every 512 cells
// along each axis, so that it fills in as many steps as 512^3 does.
Shot benchmark_shot(Triple extent);

// When waves have crossed part of the grid, and most of it: steps 1400 and 3000 from a side of 512 up, and
// sooner in proportion on smaller grids.
int early_step(Triple extent);
int late_step(Triple extent);

// A solver at step 0 of the benchmark shot. `model` is a name for make_model.
std::unique_ptr<Solver> start_benchmark(std::string_view model, Triple extent, Device device,
                                        int threads = 0);

}  // namespace undula::solver
