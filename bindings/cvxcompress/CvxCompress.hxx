/* Undula's stand-in for the C functions of CvxCompress. Volumes are packed, x fastest; lengths count bytes.
 *
 * The calls cannot return an error, so they print its cause on standard error, and then:
 *   compression gives a length and a ratio of 0, and leaves the stream untouched;
 *   decompression in place fills the volume with NaN;
 *   decompression out of place gives NULL and sizes of 0.
 *
 * They are not told how much room a stream has. They write nothing past the length that they return, which is
 * at most 128 + blocks * (12 + 4 * bx * by * bz) + samples / 128, counting partial blocks as whole. */
#ifndef UNDULA_CVXCOMPRESS_HXX
#define UNDULA_CVXCOMPRESS_HXX

#ifdef __cplusplus
extern "C" {
#else
#include <stdbool.h>
#endif
#pragma GCC visibility push(default)

/* The step is `scale` times the RMS. Block sides are powers of two from 8 to 256, and bz may be 1. Returns
 * the ratio. With UNDULA_CVX_CODEC=ans in the environment, writes an Undula stream with no larger error. */
float cvx_compress(float scale, float* volume, int nx, int ny, int nz, int bx, int by, int bz,
                   unsigned* stream, long* length);
float cvx_compress_th(float scale, float* volume, int nx, int ny, int nz, int bx, int by, int bz,
                      bool local_rms, unsigned* stream, int threads, long* length);

/* These read either kind of stream. */
void cvx_decompress_inplace(float* volume, int nx, int ny, int nz, unsigned* stream, long length);
void cvx_decompress_inplace_th(float* volume, int nx, int ny, int nz, unsigned* stream, int threads,
                               long length);
/* The caller frees the volume with free(). */
float* cvx_decompress_outofplace(int* nx, int* ny, int* nz, unsigned* stream, long length);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
