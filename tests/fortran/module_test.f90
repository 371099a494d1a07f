! Checks what examples/time_loop.f90 leaves out of the Fortran module. examples/check runs it.
program module_test
  use, intrinsic :: iso_c_binding
  use undula
  implicit none
  real(c_double) :: grid(0:21, 0:13, 0:11), back(20, 12, 10), image(20, 12, 10)
  real(c_float) :: single(20, 12, 10)
  integer(c_int8_t), allocatable :: stream(:)
  type(undula_store) :: store
  integer :: i, status

  grid = reshape([(sin(i / 9.0_c_double), i = 1, size(grid))], shape(grid))

  call undula_compress(grid(20:1:-1, 1:12, 1:10), stream, UNDULA_MAX_ERROR, 1e-3_c_double)
  call undula_decompress(stream, back)
  call expect(maxval(abs(back - grid(20:1:-1, 1:12, 1:10))) <= 1e-3_c_double, 'a reversed section returns')
  call undula_decompress(stream, single, status=status)
  call expect_failure('the stream holds 10x12x20 f64')

  call store%create([20, 12, 10], c_double, UNDULA_MAX_ERROR, 1e-3_c_double, path='run.und  ')
  call store%append(grid(1:20, 1:12, 1:10))
  call store%close()
  call store%append(back, status=status)
  call expect_failure('not open')

  call store%open('run.und')
  call store%append(2 * back)
  call expect(store%count() == 2, 'an opened store takes more')
  call store%read(1, back)
  call expect(maxval(abs(back - grid(1:20, 1:12, 1:10))) <= 1e-3_c_double, 'the first snapshot returns')
  image = 1
  call store%correlate(1, grid(2:21, 0:11, 1:10), image, weight=0.5_c_double)
  call expect(maxval(abs(image - 1 - 0.5 * back * grid(2:21, 0:11, 1:10))) < 1e-14_c_double, 'the image has the product')

  call store%read(3, back, status=status)
  call expect_failure('no snapshot 3 among 1 to 2')
  call store%append(grid, status=status)
  call expect_failure('shape and kind')
  call store%append(single, status=status)
  call expect_failure('shape and kind')
  call store%close()

  call store%create([20, 12, 10], c_float, budget=2000_c_int64_t, count=3)
  single = real(back, c_float)
  do i = 1, 3
    call store%append(single)
  end do
  call expect(abs(store%bytes() - 1750) <= 250, 'the budget is kept and used')
  call store%close()

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(len=*), intent(in) :: what
    if (.not. holds) error stop 'failed: ' // what
  end subroutine

  subroutine expect_failure(words)
    character(len=*), intent(in) :: words
    call expect(status == UNDULA_ERROR_ARGUMENT .and. index(undula_error_message(), words) > 0, &
      words // ', in: ' // undula_error_message())
  end subroutine

end program
