  ! The structs and functions of undula.h and store.h, as undula.f90 includes them.
  type, bind(c) :: c_options
    integer(c_size_t) :: size = 0
    integer(c_int) :: quality = 0, threads = 0
    real(c_double) :: value = 0
    type(c_ptr) :: codec = c_null_ptr, backend = c_null_ptr, transform = c_null_ptr
    integer(c_int) :: block_rank = 0, cvx_local_rms = 0, cvx_block(3) = 0, reserved = 0
  end type

  type, bind(c) :: c_store_options
    integer(c_size_t) :: size = 0
    integer(c_int64_t) :: memory = 0, device_memory = 0, budget = 0, count = 0
    integer(c_int) :: group = 0, reserved = 0
  end type

  type, bind(c) :: c_info
    integer(c_size_t) :: size = 0
    integer(c_int) :: axes = 0, type = 0
    integer(c_int64_t) :: shape(max_axes) = 0
    type(c_ptr) :: codec = c_null_ptr
    real(c_double) :: step = 0, max_error = 0
    integer(c_int64_t) :: stream_bytes = 0, payload_bytes = 0
    integer(c_int) :: block_rank = 0, reserved = 0
  end type

  type, bind(c) :: c_call
    integer(c_size_t) :: size = 0
    type(c_ptr) :: strides = c_null_ptr, window_begin = c_null_ptr, window_end = c_null_ptr
    real(c_double) :: rms = 0
    type(c_ptr) :: gpu_stream = c_null_ptr, device_rms = c_null_ptr, gpu_tail_stream = c_null_ptr, outcome = c_null_ptr
  end type

  interface
    type(c_ptr) function c_error_message() bind(c, name='undula_error_message')
      import
    end function
    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
    integer(c_int) function c_plan_create(plan, axes, shape, type, options) bind(c, name='undula_plan_create')
      import
      type(c_ptr), intent(out) :: plan
      integer(c_int), value :: axes, type
      integer(c_int64_t), intent(in) :: shape(*)
      type(c_options), intent(in) :: options
    end function
    subroutine c_plan_destroy(plan) bind(c, name='undula_plan_destroy')
      import
      type(c_ptr), value :: plan
    end subroutine
    integer(c_size_t) function c_max_stream_bytes(plan) bind(c, name='undula_max_stream_bytes')
      import
      type(c_ptr), value :: plan
    end function
    integer(c_int) function c_compress(plan, array, stream, capacity, bytes, call) bind(c, name='undula_compress')
      import
      type(c_ptr), value :: plan, array
      integer(c_int8_t) :: stream(*)
      integer(c_size_t), value :: capacity
      integer(c_size_t), intent(out) :: bytes
      type(c_call), intent(in) :: call
    end function
    integer(c_int) function c_decompress(plan, stream, bytes, array, call) bind(c, name='undula_decompress')
      import
      type(c_ptr), value :: plan, array
      integer(c_int8_t), intent(in) :: stream(*)
      integer(c_size_t), value :: bytes
      type(c_call), intent(in) :: call
    end function
    integer(c_int) function c_store_create(store, axes, shape, type, path, options, store_options) &
        bind(c, name='undula_store_create')
      import
      type(c_ptr), intent(out) :: store
      integer(c_int), value :: axes, type
      integer(c_int64_t), intent(in) :: shape(*)
      type(c_ptr), value :: path
      type(c_options), intent(in) :: options
      type(c_store_options), intent(in) :: store_options
    end function
    integer(c_int) function c_store_open(store, path, options, store_options) bind(c, name='undula_store_open')
      import
      type(c_ptr), intent(out) :: store
      character(kind=c_char), intent(in) :: path(*)
      type(c_options), intent(in) :: options
      type(c_store_options), intent(in) :: store_options
    end function
    integer(c_int) function c_store_close(store) bind(c, name='undula_store_close')
      import
      type(c_ptr), value :: store
    end function
    integer(c_int) function c_store_flush(store) bind(c, name='undula_store_flush')
      import
      type(c_ptr), value :: store
    end function
    integer(c_int64_t) function c_store_count(store) bind(c, name='undula_store_count')
      import
      type(c_ptr), value :: store
    end function
    integer(c_int) function c_store_inspect(store, info) bind(c, name='undula_store_inspect')
      import
      type(c_ptr), value :: store
      type(c_info), intent(inout) :: info
    end function
    integer(c_int) function c_store_append(store, snapshot, call) bind(c, name='undula_store_append')
      import
      type(c_ptr), value :: store, snapshot
      type(c_call), intent(in) :: call
    end function
    integer(c_int) function c_store_read(store, index, array, call) bind(c, name='undula_store_read')
      import
      type(c_ptr), value :: store, array
      integer(c_int64_t), value :: index
      type(c_call), intent(in) :: call
    end function
    integer(c_int) function c_store_correlate(store, index, other, other_strides, image, weight, call) &
        bind(c, name='undula_store_correlate')
      import
      type(c_ptr), value :: store, other, image
      integer(c_int64_t), value :: index
      integer(c_int64_t), intent(in) :: other_strides(*)
      real(c_double), value :: weight
      type(c_call), intent(in) :: call
    end function
  end interface
