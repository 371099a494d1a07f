/* Undula: lossy compression of wavefields on CPUs and GPUs. The manual is docs/api.md.
 *
 * Shapes, strides and windows list the slowest axis first, and strides count samples.
 * A struct starts with its own size and is otherwise zero by default, so that later versions can add to it:
 *
 *   undula_options options = {.size = sizeof options, .quality = UNDULA_SNR, .value = 40};
 *
 * A plan serves one call at a time. Different plans may be used from different threads at once.
 */
#ifndef UNDULA_UNDULA_H
#define UNDULA_UNDULA_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming, performance-enum-size): this is C */
#include <stddef.h>
#include <stdint.h>

#define UNDULA_API __attribute__((visibility("default")))
#define UNDULA_MAX_AXES 8

#ifdef __cplusplus
extern "C" {
#endif

typedef enum undula_status {
  UNDULA_OK = 0,
  UNDULA_ERROR_ARGUMENT = 1,    /* the request makes no sense */
  UNDULA_ERROR_UNSUPPORTED = 2, /* this codec, backend or version cannot do it */
  UNDULA_ERROR_CORRUPT = 3,     /* the stream is damaged or truncated, or is no stream */
  UNDULA_ERROR_CAPACITY = 4,    /* the stream does not fit its buffer, its ratio or its store */
  UNDULA_ERROR_DEVICE = 5,      /* there is no GPU, or its runtime failed */
  UNDULA_ERROR_MEMORY = 6,
  UNDULA_ERROR_SYSTEM = 7 /* any other failure */
} undula_status;

typedef enum undula_type { UNDULA_F32 = 1, UNDULA_F64 = 2 } undula_type;

typedef enum undula_quality {
  UNDULA_SCALE = 1,     /* the step is `value` times the RMS of the input */
  UNDULA_STEP = 2,      /* the step is `value` */
  UNDULA_SNR = 3,       /* 20 log10(norm of input / norm of error) is at least `value` */
  UNDULA_MAX_ERROR = 4, /* no sample is off by more than `value`; 0 is lossless */
  UNDULA_RATIO = 5      /* the best quality whose stream takes at most 1 / `value` of the array's bytes */
} undula_quality;

/* A decoder reads only `backend` and `threads`. A null name is "auto". */
typedef struct undula_options {
  size_t size;
  undula_quality quality;
  int threads; /* 0: as many as OpenMP offers the calling thread */
  double value;
  const char* codec;     /* "ans", "octree", "quadtree", "cvx", ... */
  const char* backend;   /* "cpu", "reference" or "gpu"; auto is "cpu" */
  const char* transform; /* of ans: "lapped", "dct", "wavelet" or "best" */
  int block_rank;        /* 1 to 3: the last axes that a block spans; 0: as many as there are, up to 3 */
  int cvx_local_rms;     /* not 0: cvx scales each block by its own RMS */
  int cvx_block[3];      /* cvx's block sides (z, y, x); 0: the default */
  int reserved;
  const double* missing; /* null, or the marker of missing samples, which returns exactly and is no signal */
} undula_options;

typedef struct undula_info {
  size_t size; /* set by the caller */
  int axes;
  undula_type type;
  uint64_t shape[UNDULA_MAX_AXES];
  const char* codec; /* lives as long as the library */
  double step;
  double max_error;       /* the bound that holds, at most the one asked for, or 0 */
  uint64_t stream_bytes;  /* the true length; bytes after it are ignored */
  uint64_t payload_bytes; /* the coded blocks alone */
  int block_rank;
  int reserved; /* keep what undula_inspect wrote here: undula_plan_create_decoder reads it */
} undula_info;

/* The result of an asynchronous call, in device memory. Give a host copy to undula_check_outcome. */
typedef struct undula_outcome {
  uint64_t stream_bytes; /* also when they did not fit */
  uint32_t fault;        /* 0 for success */
  uint32_t reserved;
} undula_outcome;

/* What may differ between the calls on a plan. A null undula_call takes every default. */
typedef struct undula_call {
  size_t size;
  const int64_t* strides;       /* one per axis, of any sign; null: packed, last axis fastest */
  const uint64_t* window_begin; /* decompress only this part, one range per axis; */
  const uint64_t* window_end;   /*   the array's address is then that of the window's first sample */
  double rms;                   /* UNDULA_SCALE: use this RMS; 0: measure it */
  void* gpu_stream;             /* a hipStream_t or cudaStream_t; null is the default stream */
  /* Asynchronous calls only: */
  const double* device_rms; /* as `rms`, but in device memory, and read when the work runs */
  void* gpu_tail_stream;    /* compression ends there, and gpu_stream goes on once the input is read */
  undula_outcome* outcome;  /* device memory that takes the result in place of the plan */
} undula_call;

typedef struct undula_plan undula_plan;

UNDULA_API const char* undula_version(void);
/* The cause of this thread's last error. Valid until its next one. */
UNDULA_API const char* undula_error_message(void);

/* A plan that compresses arrays of this shape and type, and decompresses their streams. */
UNDULA_API undula_status undula_plan_create(undula_plan** plan, int axes, const uint64_t* shape,
                                            undula_type type, const undula_options* options);
/* A plan that decompresses streams like the one inspected. `options` may be null. */
UNDULA_API undula_status undula_plan_create_decoder(undula_plan** plan, const undula_info* info,
                                                    const undula_options* options);
UNDULA_API void undula_plan_destroy(undula_plan* plan);
/* No stream of this plan is longer. */
UNDULA_API size_t undula_max_stream_bytes(const undula_plan* plan);

/* These verify the header and the index, but no block. The second waits for `gpu_stream`. */
UNDULA_API undula_status undula_inspect(const void* stream, size_t bytes, undula_info* info);
UNDULA_API undula_status undula_inspect_device(const void* stream, size_t bytes, void* gpu_stream,
                                               undula_info* info);

/* These finish before they return. With the backend "gpu", the array and the stream may each be in host or
 * device memory; with the others, both are in host memory. */
UNDULA_API undula_status undula_compress(undula_plan* plan, const void* array, void* stream, size_t capacity,
                                         size_t* stream_bytes, const undula_call* call);
UNDULA_API undula_status undula_decompress(undula_plan* plan, const void* stream, size_t bytes, void* array,
                                           const undula_call* call);
/* The RMS of the finite samples, as UNDULA_SCALE measures it. */
UNDULA_API undula_status undula_rms(undula_plan* plan, const void* array, double* rms,
                                    const undula_call* call);

/* These need the backend "gpu", and device memory throughout; a stream is aligned to 4 bytes. They only
 * enqueue work, never allocate or wait, and can be captured into a graph. Calls on one plan share its scratch
 * memory, so they must be ordered, as they are on one GPU stream. To decompress, `bytes` may be the buffer's
 * capacity. */
UNDULA_API undula_status undula_compress_async(undula_plan* plan, const void* array, void* stream,
                                               size_t capacity, const undula_call* call);
UNDULA_API undula_status undula_decompress_async(undula_plan* plan, const void* stream, size_t bytes,
                                                 void* array, const undula_call* call);
UNDULA_API undula_status undula_rms_async(undula_plan* plan, const void* array, double* device_rms,
                                          const undula_call* call);
/* Waits for the plan's last asynchronous call, and gives its status. `stream_bytes` may be null. */
UNDULA_API undula_status undula_wait(undula_plan* plan, size_t* stream_bytes);
/* The status, and the message, of an outcome that was copied to the host. */
UNDULA_API undula_status undula_check_outcome(const undula_outcome* outcome);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming, performance-enum-size) */

#endif
