! Undula for Fortran 2018. Compile this file with your program, and link with -lundula. The manual is docs/fortran.md.
!
! Arrays are real(c_float) or real(c_double) of rank 1 to 4, and may be any section: none is copied. Shapes are in Fortran's
! order, and snapshots count from 1. A failure sets the optional `status`, and without that it stops the program.
module undula
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: undula_store, undula_compress, undula_decompress, undula_error_message

  integer(c_int), parameter, public :: UNDULA_OK = 0, UNDULA_ERROR_ARGUMENT = 1, UNDULA_ERROR_UNSUPPORTED = 2, &
    UNDULA_ERROR_CORRUPT = 3, UNDULA_ERROR_CAPACITY = 4, UNDULA_ERROR_DEVICE = 5, UNDULA_ERROR_MEMORY = 6, &
    UNDULA_ERROR_SYSTEM = 7
  integer(c_int), parameter, public :: UNDULA_SCALE = 1, UNDULA_STEP = 2, UNDULA_SNR = 3, UNDULA_MAX_ERROR = 4, &
    UNDULA_RATIO = 5
  integer(c_int), parameter :: f32 = 1, f64 = 2, max_axes = 8

  include 'c_interface.inc'

  ! An array as C sees it, with the slowest axis first.
  type :: view
    type(c_ptr) :: data = c_null_ptr
    integer(c_int) :: axes = 0, type = 0
    integer(c_int64_t) :: shape(max_axes) = 0, strides(max_axes) = 0
  end type

  type :: undula_store
    private
    type(c_ptr) :: handle = c_null_ptr
    type(view) :: snapshot
  contains
    procedure :: create => store_create, open => store_open, flush => store_flush, close => store_close
    procedure :: count => store_count, bytes => store_bytes
    procedure, private :: append_f32, append_f64, read_f32, read_f64, correlate_f32, correlate_f64
    generic :: append => append_f32, append_f64
    generic :: read => read_f32, read_f64
    generic :: correlate => correlate_f32, correlate_f64
  end type

  interface undula_compress
    module procedure compress_f32, compress_f64
  end interface

  interface undula_decompress
    module procedure decompress_f32, decompress_f64
  end interface

  ! The cause of the last error, whether this module or the library found it.
  character(len=512) :: last_error = ''
  !$omp threadprivate(last_error)

contains

  ! ---- Errors

  function undula_error_message() result(message)
    character(len=:), allocatable :: message
    message = trim(last_error)
  end function

  subroutine fail(code, message, status)
    integer(c_int), intent(in) :: code
    character(len=*), intent(in) :: message
    integer, intent(out), optional :: status
    last_error = message
    if (.not. present(status)) error stop 'undula: ' // message
    status = code
  end subroutine

  subroutine report(code, status)
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: status
    character(kind=c_char), pointer :: letters(:)
    if (present(status)) status = code
    if (code == UNDULA_OK) return
    call c_f_pointer(c_error_message(), letters, [c_strlen(c_error_message())])
    call fail(code, transfer(letters, repeat(' ', size(letters))), status)
  end subroutine

  ! C cannot see an array's shape, so that is checked here.
  logical function accepts(store, array, status, index)
    type(undula_store), intent(in) :: store
    type(view), intent(in) :: array
    integer, intent(out), optional :: status
    integer, intent(in), optional :: index
    character(len=80) :: message
    message = ''
    if (present(index)) then
      if (index < 1 .or. index > store%count()) write (message, '(a, i0, a, i0)') 'there is no snapshot ', index, &
        ' among 1 to ', store%count()
    end if
    if (array%type /= store%snapshot%type .or. any(array%shape /= store%snapshot%shape)) &
      message = 'the array does not have the shape and kind of the store'
    if (.not. c_associated(store%handle)) message = 'the store is not open'
    accepts = message == ''
    if (.not. accepts) call fail(UNDULA_ERROR_ARGUMENT, trim(message), status)
  end function

  ! ---- Arrays

  ! `addresses` holds that of the first element, and then that of its neighbour along each axis.
  type(view) function view_from(extents, type, addresses) result(array)
    integer, intent(in) :: extents(:)
    integer(c_int), intent(in) :: type
    type(c_ptr), intent(in) :: addresses(:)
    integer :: axis, axes
    axes = size(extents)
    array = view(addresses(1), axes, type)
    do axis = 1, axes
      array%shape(axes + 1 - axis) = extents(axis)
      array%strides(axes + 1 - axis) = (transfer(addresses(axis + 1), 0_c_intptr_t) - transfer(addresses(1), 0_c_intptr_t)) &
        / merge(4, 8, type == f32)
    end do
  end function

  ! An array without elements, or of another rank, gets an address of null, which the library refuses.
  type(view) function view_f32(a) result(array)
    real(c_float), intent(in), target :: a(..)
    integer, allocatable :: n(:)
    array = view(type=f32)
    if (size(a) == 0) return
    allocate (n, source=min(shape(a), 2))
    select rank (a)
    rank (1)
      array = view_from(shape(a), f32, [c_loc(a(1)), c_loc(a(n(1)))])
    rank (2)
      array = view_from(shape(a), f32, [c_loc(a(1, 1)), c_loc(a(n(1), 1)), c_loc(a(1, n(2)))])
    rank (3)
      array = view_from(shape(a), f32, [c_loc(a(1, 1, 1)), c_loc(a(n(1), 1, 1)), c_loc(a(1, n(2), 1)), c_loc(a(1, 1, n(3)))])
    rank (4)
      array = view_from(shape(a), f32, [c_loc(a(1, 1, 1, 1)), c_loc(a(n(1), 1, 1, 1)), c_loc(a(1, n(2), 1, 1)), &
        c_loc(a(1, 1, n(3), 1)), c_loc(a(1, 1, 1, n(4)))])
    end select
  end function

  type(view) function view_f64(a) result(array)
    real(c_double), intent(in), target :: a(..)
    integer, allocatable :: n(:)
    array = view(type=f64)
    if (size(a) == 0) return
    allocate (n, source=min(shape(a), 2))
    select rank (a)
    rank (1)
      array = view_from(shape(a), f64, [c_loc(a(1)), c_loc(a(n(1)))])
    rank (2)
      array = view_from(shape(a), f64, [c_loc(a(1, 1)), c_loc(a(n(1), 1)), c_loc(a(1, n(2)))])
    rank (3)
      array = view_from(shape(a), f64, [c_loc(a(1, 1, 1)), c_loc(a(n(1), 1, 1)), c_loc(a(1, n(2), 1)), c_loc(a(1, 1, n(3)))])
    rank (4)
      array = view_from(shape(a), f64, [c_loc(a(1, 1, 1, 1)), c_loc(a(n(1), 1, 1, 1)), c_loc(a(1, n(2), 1, 1)), &
        c_loc(a(1, 1, n(3), 1)), c_loc(a(1, 1, 1, n(4)))])
    end select
  end function

  type(c_call) function call_for(array, gpu_stream) result(call)
    type(view), intent(in), target :: array
    type(c_ptr), intent(in), optional :: gpu_stream
    call = c_call(c_sizeof(call), c_loc(array%strides))
    if (present(gpu_stream)) call%gpu_stream = gpu_stream
  end function

  type(c_options) function options_from(quality, value, threads) result(options)
    integer, intent(in), optional :: quality, threads
    real(c_double), intent(in), optional :: value
    options%size = c_sizeof(options)
    if (present(quality)) options%quality = quality
    if (present(value)) options%value = value
    if (present(threads)) options%threads = threads
  end function

  type(c_store_options) function limits_from(memory, device_memory) result(limits)
    integer(c_int64_t), intent(in), optional :: memory, device_memory
    limits%size = c_sizeof(limits)
    if (present(memory)) limits%memory = max(memory, 1_c_int64_t)
    if (present(device_memory)) limits%device_memory = max(device_memory, 1_c_int64_t)
  end function

  ! ---- Single arrays, in host memory

  subroutine compress(array, stream, options, status)
    type(view), intent(in), target :: array
    integer(c_int8_t), allocatable, intent(out) :: stream(:)
    type(c_options), intent(in) :: options
    integer, intent(out), optional :: status
    integer(c_int8_t), allocatable :: room(:)
    integer(c_size_t) :: bytes
    integer(c_int) :: code
    type(c_ptr) :: plan
    code = c_plan_create(plan, array%axes, array%shape, array%type, options)
    if (code == UNDULA_OK) then
      allocate (room(c_max_stream_bytes(plan)))
      code = c_compress(plan, array%data, room, size(room, kind=c_size_t), bytes, call_for(array))
      if (code == UNDULA_OK) stream = room(:bytes)
      call c_plan_destroy(plan)
    end if
    call report(code, status)
  end subroutine

  ! A plan for the array's own shape refuses the stream of any other.
  subroutine decompress(stream, array, threads, status)
    integer(c_int8_t), intent(in) :: stream(:)
    type(view), intent(in), target :: array
    integer, intent(in), optional :: threads
    integer, intent(out), optional :: status
    integer(c_int) :: code
    type(c_ptr) :: plan
    code = c_plan_create(plan, array%axes, array%shape, array%type, options_from(UNDULA_STEP, 1.0_c_double, threads))
    if (code == UNDULA_OK) code = c_decompress(plan, stream, size(stream, kind=c_size_t), array%data, call_for(array))
    call c_plan_destroy(plan)
    call report(code, status)
  end subroutine

  ! ---- The snapshot store

  subroutine store_create(store, shape, kind, quality, value, path, memory, device_memory, budget, count, group, threads, status)
    class(undula_store), intent(inout) :: store
    integer, intent(in) :: shape(:), kind
    integer, intent(in), optional :: quality, count, group, threads
    real(c_double), intent(in), optional :: value
    character(len=*), intent(in), optional :: path
    integer(c_int64_t), intent(in), optional :: memory, device_memory, budget
    integer, intent(out), optional :: status
    character(kind=c_char, len=:), allocatable, target :: terminated
    type(c_ptr) :: name
    type(c_store_options) :: limits
    if (.not. is_free(store, status)) return
    limits = limits_from(memory, device_memory)
    if (present(budget)) limits%budget = budget
    if (present(count)) limits%count = count
    if (present(group)) limits%group = group
    name = c_null_ptr
    if (present(path)) then
      terminated = trim(path) // c_null_char
      name = c_loc(terminated)
    end if
    call adopt(store, status, c_store_create(store%handle, size(shape), int(shape(size(shape):1:-1), c_int64_t), &
      findloc([c_float, c_double], kind, 1), name, options_from(quality, value, threads), limits))
  end subroutine

  subroutine store_open(store, path, memory, device_memory, threads, status)
    class(undula_store), intent(inout) :: store
    character(len=*), intent(in) :: path
    integer(c_int64_t), intent(in), optional :: memory, device_memory
    integer, intent(in), optional :: threads
    integer, intent(out), optional :: status
    if (.not. is_free(store, status)) return
    call adopt(store, status, c_store_open(store%handle, trim(path) // c_null_char, options_from(threads=threads), &
      limits_from(memory, device_memory)))
  end subroutine

  logical function is_free(store, status)
    type(undula_store), intent(in) :: store
    integer, intent(out), optional :: status
    is_free = .not. c_associated(store%handle)
    if (.not. is_free) call fail(UNDULA_ERROR_ARGUMENT, 'the store is open already: close it first', status)
  end function

  subroutine adopt(store, status, code)
    type(undula_store), intent(inout) :: store
    integer, intent(out), optional :: status
    integer(c_int), intent(in) :: code
    type(c_info) :: info
    call report(code, status)
    if (code /= UNDULA_OK) return
    info = info_of(store)
    store%snapshot = view(axes=info%axes, type=info%type, shape=info%shape)
  end subroutine

  type(c_info) function info_of(store, status) result(info)
    type(undula_store), intent(in) :: store
    integer, intent(out), optional :: status
    info%size = c_sizeof(info)
    call report(c_store_inspect(store%handle, info), status)
  end function

  integer function store_count(store)
    class(undula_store), intent(in) :: store
    store_count = int(c_store_count(store%handle))
  end function

  integer(c_int64_t) function store_bytes(store, status)
    class(undula_store), intent(in) :: store
    integer, intent(out), optional :: status
    type(c_info) :: info
    info = info_of(store, status)
    store_bytes = info%stream_bytes
  end function

  subroutine store_flush(store, status)
    class(undula_store), intent(inout) :: store
    integer, intent(out), optional :: status
    call report(c_store_flush(store%handle), status)
  end subroutine

  subroutine store_close(store, status)
    class(undula_store), intent(inout) :: store
    integer, intent(out), optional :: status
    call report(c_store_close(store%handle), status)
    store%handle = c_null_ptr
  end subroutine

  subroutine append(store, snapshot, rms, gpu_stream, status)
    type(undula_store), intent(in) :: store
    type(view), intent(in), target :: snapshot
    real(c_double), intent(in), optional :: rms
    type(c_ptr), intent(in), optional :: gpu_stream
    integer, intent(out), optional :: status
    type(c_call) :: call
    call = call_for(snapshot, gpu_stream)
    if (present(rms)) call%rms = rms
    if (accepts(store, snapshot, status)) call report(c_store_append(store%handle, snapshot%data, call), status)
  end subroutine

  subroutine read(store, index, array, gpu_stream, status)
    type(undula_store), intent(in) :: store
    integer, intent(in) :: index
    type(view), intent(in), target :: array
    type(c_ptr), intent(in), optional :: gpu_stream
    integer, intent(out), optional :: status
    if (.not. accepts(store, array, status, index)) return
    call report(c_store_read(store%handle, index - 1_c_int64_t, array%data, call_for(array, gpu_stream)), status)
  end subroutine

  subroutine correlate(store, index, other, image, weight, gpu_stream, status)
    type(undula_store), intent(in) :: store
    integer, intent(in) :: index
    type(view), intent(in), target :: other, image
    real(c_double), intent(in), optional :: weight
    type(c_ptr), intent(in), optional :: gpu_stream
    integer, intent(out), optional :: status
    real(c_double) :: factor
    factor = 1
    if (present(weight)) factor = weight
    if (.not. accepts(store, other, status, index)) return
    if (.not. accepts(store, image, status)) return
    call report(c_store_correlate(store%handle, index - 1_c_int64_t, other%data, other%strides, image%data, factor, &
      call_for(image, gpu_stream)), status)
  end subroutine

  ! ---- The same for real(c_float)

  subroutine compress_f32(array, stream, quality, value, threads, status)
    real(c_float), intent(in), target :: array(..)
    integer(c_int8_t), allocatable, intent(out) :: stream(:)
    integer, intent(in) :: quality
    real(c_double), intent(in) :: value
    integer, intent(in), optional :: threads
    integer, intent(out), optional :: status
    call compress(view_f32(array), stream, options_from(quality, value, threads), status)
  end subroutine

  subroutine decompress_f32(stream, array, threads, status)
    integer(c_int8_t), intent(in) :: stream(:)
    real(c_float), intent(inout), target :: array(..)
    integer, intent(in), optional :: threads
    integer, intent(out), optional :: status
    call decompress(stream, view_f32(array), threads, status)
  end subroutine

  subroutine append_f32(store, snapshot, rms, gpu_stream, status)
    class(undula_store), intent(inout) :: store
    real(c_float), intent(in), target :: snapshot(..)
    real(c_double), intent(in), optional :: rms
    type(c_ptr), intent(in), optional :: gpu_stream
    integer, intent(out), optional :: status
    call append(store, view_f32(snapshot), rms, gpu_stream, status)
  end subroutine

  subroutine read_f32(store, index, array, gpu_stream, status)
    class(undula_store), intent(inout) :: store
    integer, intent(in) :: index
    real(c_float), intent(inout), target :: array(..)
    type(c_ptr), intent(in), optional :: gpu_stream
    integer, intent(out), optional :: status
    call read(store, index, view_f32(array), gpu_stream, status)
  end subroutine

  subroutine correlate_f32(store, index, other, image, weight, gpu_stream, status)
    class(undula_store), intent(inout) :: store
    integer, intent(in) :: index
    real(c_float), intent(in), target :: other(..)
    real(c_float), intent(inout), target :: image(..)
    real(c_double), intent(in), optional :: weight
    type(c_ptr), intent(in), optional :: gpu_stream
    integer, intent(out), optional :: status
    call correlate(store, index, view_f32(other), view_f32(image), weight, gpu_stream, status)
  end subroutine

  ! ---- The same for real(c_double)

  subroutine compress_f64(array, stream, quality, value, threads, status)
    real(c_double), intent(in), target :: array(..)
    integer(c_int8_t), allocatable, intent(out) :: stream(:)
    integer, intent(in) :: quality
    real(c_double), intent(in) :: value
    integer, intent(in), optional :: threads
    integer, intent(out), optional :: status
    call compress(view_f64(array), stream, options_from(quality, value, threads), status)
  end subroutine

  subroutine decompress_f64(stream, array, threads, status)
    integer(c_int8_t), intent(in) :: stream(:)
    real(c_double), intent(inout), target :: array(..)
    integer, intent(in), optional :: threads
    integer, intent(out), optional :: status
    call decompress(stream, view_f64(array), threads, status)
  end subroutine

  subroutine append_f64(store, snapshot, rms, gpu_stream, status)
    class(undula_store), intent(inout) :: store
    real(c_double), intent(in), target :: snapshot(..)
    real(c_double), intent(in), optional :: rms
    type(c_ptr), intent(in), optional :: gpu_stream
    integer, intent(out), optional :: status
    call append(store, view_f64(snapshot), rms, gpu_stream, status)
  end subroutine

  subroutine read_f64(store, index, array, gpu_stream, status)
    class(undula_store), intent(inout) :: store
    integer, intent(in) :: index
    real(c_double), intent(inout), target :: array(..)
    type(c_ptr), intent(in), optional :: gpu_stream
    integer, intent(out), optional :: status
    call read(store, index, view_f64(array), gpu_stream, status)
  end subroutine

  subroutine correlate_f64(store, index, other, image, weight, gpu_stream, status)
    class(undula_store), intent(inout) :: store
    integer, intent(in) :: index
    real(c_double), intent(in), target :: other(..)
    real(c_double), intent(inout), target :: image(..)
    real(c_double), intent(in), optional :: weight
    type(c_ptr), intent(in), optional :: gpu_stream
    integer, intent(out), optional :: status
    call correlate(store, index, view_f64(other), view_f64(image), weight, gpu_stream, status)
  end subroutine
end module
