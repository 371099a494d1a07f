/* A 3D acoustic solver that is split along z over MPI ranks. Each rank keeps its part of the forward run in a
 * store of its own, and forms its part of an image from that in reverse.
 *
 *   mpicc -O2 mpi_solver.c $(pkg-config --cflags --libs undula) -lm && mpiexec -n 2 ./a.out
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <undula/store.h>

/* A rank has NZ planes, inside a halo of one cell. */
enum { NZ = 32, NY = 64, NX = 64, ROW = NX + 2, PLANE = (NY + 2) * ROW, CELLS = (NZ + 2) * PLANE };
enum { INTERIOR = PLANE + ROW + 1, STEPS = 160, EVERY = 4 };

static int rank, ranks;

static void check(undula_status status) {
  if (status == UNDULA_OK) return;
  fprintf(stderr, "rank %d: %s\n", rank, undula_error_message());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static float* new_cells(size_t count) {
  float* cells = calloc(count, sizeof(float));
  if (cells == NULL) MPI_Abort(MPI_COMM_WORLD, 1);
  return cells;
}

typedef struct {
  float *now, *before;
} Wavefield;

/* One step, with a Ricker wavelet in the middle of one rank's part. */
static void advance(Wavefield* field, int time, int source_rank) {
  float *u = field->now, *next = field->before;
  const int above = rank > 0 ? rank - 1 : MPI_PROC_NULL, below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
  MPI_Sendrecv(u + PLANE, PLANE, MPI_FLOAT, above, 0, u + (NZ + 1) * PLANE, PLANE, MPI_FLOAT, below, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(u + NZ * PLANE, PLANE, MPI_FLOAT, below, 0, u, PLANE, MPI_FLOAT, above, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  for (int row = 0; row < NZ * NY; ++row) {
    const int first = INTERIOR + row / NY * PLANE + row % NY * ROW;
    for (int i = first; i < first + NX; ++i) {
      const float around = u[i - 1] + u[i + 1] + u[i - ROW] + u[i + ROW] + u[i - PLANE] + u[i + PLANE];
      next[i] = 2 * u[i] - next[i] + 0.25F * (around - 6 * u[i]);
    }
  }
  const float phase = powf((float)(time - 30) / 9, 2);
  if (rank == source_rank)
    next[INTERIOR + NZ / 2 * PLANE + NY / 2 * ROW + NX / 2] += (1 - 2 * phase) * expf(-phase);
  *field = (Wavefield){next, u};
}

/* The norm of a - b over all ranks' own cells. A null b counts as zero. */
static double norm(const float* a, const float* b) {
  double own = 0, all = 0;
  for (int i = PLANE; i < (NZ + 1) * PLANE; ++i) own += pow(a[i] - (b != NULL ? b[i] : 0), 2);
  MPI_Allreduce(&own, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return sqrt(all);
}

int main(int argc, char** argv) {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  const uint64_t shape[] = {NZ, NY, NX};
  const int64_t strides[] = {PLANE, ROW, 1};
  const undula_options options = {
      .size = sizeof options, .quality = UNDULA_SCALE, .value = 0.03, .threads = 1};
  undula_call call = {.size = sizeof call, .strides = strides};
  undula_store* store = NULL;
  char path[32];
  snprintf(path, sizeof path, "forward-%d.und", rank);
  check(undula_store_create(&store, 3, shape, UNDULA_F32, path, &options, NULL));

  /* These two only serve to measure the error. */
  float *uncompressed = new_cells((size_t)STEPS / EVERY * CELLS), *exact = new_cells(CELLS);

  Wavefield u = {new_cells(CELLS), new_cells(CELLS)};
  for (int step = 0; step < STEPS; ++step) {
    advance(&u, step, 0);
    if (step % EVERY != 0) continue;
    /* With the RMS of the whole grid, all ranks take one step, and one that the wave has barely reached
     * spends no bytes on it. */
    call.rms = norm(u.now, NULL) / sqrt((double)ranks * NZ * NY * NX);
    check(undula_store_append(store, u.now + INTERIOR, &call));
    memcpy(uncompressed + (size_t)step / EVERY * CELLS, u.now, CELLS * sizeof(float));
  }

  /* A second source stands in for the receivers of a real adjoint run. */
  Wavefield v = {new_cells(CELLS), new_cells(CELLS)};
  float* image = new_cells(CELLS);
  for (int step = STEPS - 1; step >= 0; --step) {
    advance(&v, STEPS - 1 - step, ranks - 1);
    if (step % EVERY != 0) continue;
    check(undula_store_correlate(store, step / EVERY, v.now + INTERIOR, strides, image + INTERIOR, 1, &call));
    for (int i = 0; i < CELLS; ++i) exact[i] += uncompressed[(size_t)step / EVERY * CELLS + i] * v.now[i];
  }

  undula_info info = {.size = sizeof info};
  check(undula_store_inspect(store, &info));
  const double error = norm(image, exact) / norm(exact, NULL);
  printf("rank %d: ratio %.1f, error of the whole image %.2e\n", rank,
         4.0 * NZ * NY * NX * (double)undula_store_count(store) / (double)info.stream_bytes, error);
  check(undula_store_close(store));
  MPI_Finalize();
  return error < 0.01 ? 0 : 1;
}
