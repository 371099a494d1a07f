/* A program as release 1's header compiled it. The declarations are copied here, so that they never change.
 */
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct options {
  size_t size;
  int quality, threads;
  double value;
  const char *codec, *backend, *transform;
  int block_rank, cvx_local_rms, cvx_block[3], reserved;
};

int undula_plan_create(void** plan, int axes, const uint64_t* shape, int type, const struct options* options);
int undula_compress(void* plan, const void* array, void* stream, size_t capacity, size_t* bytes,
                    const void* call);
int undula_decompress(void* plan, const void* stream, size_t bytes, void* array, const void* call);
void undula_plan_destroy(void* plan);

int main(void) {
  static float field[40 * 50], back[40 * 50];
  static char stream[sizeof field];
  for (int i = 0; i < 40 * 50; ++i) field[i] = sinf(0.2F * (float)(i % 50 + i / 50));
  /* What follows the struct in memory is not the library's to read. */
  struct {
    struct options options;
    char after[64];
  } memory = {{.size = sizeof memory.options, .quality = 4, .value = 0.01}, {0}};
  memset(memory.after, 0xFF, sizeof memory.after);
  const uint64_t shape[] = {40, 50};
  void* plan = NULL;
  size_t bytes = 0;
  if (undula_plan_create(&plan, 2, shape, 1, &memory.options) != 0) return 1;
  if (undula_compress(plan, field, stream, sizeof stream, &bytes, NULL) != 0) return 2;
  if (undula_decompress(plan, stream, bytes, back, NULL) != 0) return 3;
  undula_plan_destroy(plan);
  for (int i = 0; i < 40 * 50; ++i) {
    if (fabsf(back[i] - field[i]) > 0.01F) return 4;
  }
  return 0;
}
