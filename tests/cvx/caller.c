/* Uses the functions that the Python tests do not, through the header. Exits with 0 if they work. */
#include <math.h>
#include <stdlib.h>
#include <CvxCompress.hxx>

enum { width = 40, height = 24, depth = 16, samples = width * height * depth };

static float volume[samples], decoded[samples];
static unsigned stream[2 * samples];

int main(void) {
  for (int i = 0; i < samples; ++i) volume[i] = sinf(0.1F * (float)i);
  long length = 0;
  const float ratio =
      cvx_compress_th(1e-3F, volume, width, height, depth, 8, 8, 16, true, stream, 3, &length);
  cvx_decompress_inplace_th(decoded, width, height, depth, stream, 2, length);
  int nx = 0;
  int ny = 0;
  int nz = 0;
  float* copy = cvx_decompress_outofplace(&nx, &ny, &nz, stream, length);
  bool right = ratio > 1 && copy != NULL && nx == width && ny == height && nz == depth;
  for (int i = 0; right && i < samples; ++i)
    right = copy[i] == decoded[i] && fabsf(copy[i] - volume[i]) < 0.01F;
  free(copy);
  return right ? 0 : 1;
}
