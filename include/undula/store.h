/* The snapshot store: it keeps a solver's forward run, and gives it back in any order. The manual is
 * docs/store.md.
 *
 * A store serves one call at a time. An array may be in host or in device memory. A call on a host array has
 * finished when it returns. A call on a device array only enqueues its work on `gpu_stream`. After an error,
 * all that is stored stays readable.
 */
#ifndef UNDULA_STORE_H
#define UNDULA_STORE_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C */
#include "undula.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A null undula_store_options takes every default. Sizes are in bytes, and a limit of 1 keeps nothing in its
 * layer. */
typedef struct undula_store_options {
  size_t size;
  uint64_t memory;        /* for streams on the host; 0: no limit, or nothing if there is a path */
  uint64_t device_memory; /* for streams on the GPU; 0: a tenth of it, or nothing if there is a path */
  uint64_t budget;        /* not 0: the whole run takes at most this, at the best quality that fits */
  uint64_t count;         /* the number of snapshots that the budget is for */
  int group;              /* snapshots in one stream; 0: 32 planes, or one volume */
  int reserved;
} undula_store_options;

typedef struct undula_store undula_store;

/* A store of snapshots of this shape and type. With a `path` it also writes them to that file, in place of an
 * earlier store. Under a budget, `options` may be null or leave the quality 0. */
UNDULA_API undula_status undula_store_create(undula_store** store, int axes, const uint64_t* shape,
                                             undula_type type, const char* path,
                                             const undula_options* options,
                                             const undula_store_options* store_options);
/* Opens a store's file, for reading and for appending. It reads only the backend, the threads and the two
 * limits of the options, which may be null. */
UNDULA_API undula_status undula_store_open(undula_store** store, const char* path,
                                           const undula_options* options,
                                           const undula_store_options* store_options);
/* Flushes the store, and frees it even if that fails. */
UNDULA_API undula_status undula_store_close(undula_store* store);

/* Of `call`, which may be null, these read `strides` and `gpu_stream`. The first also reads `rms`, and the
 * second the window. */
UNDULA_API undula_status undula_store_append(undula_store* store, const void* snapshot,
                                             const undula_call* call);
UNDULA_API undula_status undula_store_read(undula_store* store, uint64_t index, void* array,
                                           const undula_call* call);
/* image += weight * snapshot * other. The strides of `call` are the image's. Null `other_strides` are packed
 * ones. */
UNDULA_API undula_status undula_store_correlate(undula_store* store, uint64_t index, const void* other,
                                                const int64_t* other_strides, void* image, double weight,
                                                const undula_call* call);
/* Returns once all enqueued work is done and the disk has every snapshot. */
UNDULA_API undula_status undula_store_flush(undula_store* store);

/* The number of snapshots. */
UNDULA_API uint64_t undula_store_count(const undula_store* store);
/* Gives a snapshot's shape and type, the codec, and in `stream_bytes` the size of all that is stored. It
 * waits for the GPU. */
UNDULA_API undula_status undula_store_inspect(undula_store* store, undula_info* info);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif
