! A 2D acoustic solver that keeps its forward run in a store, and forms an image from it in reverse.
!
!   gfortran $(pkg-config --variable=fortran_module undula) time_loop.f90 $(pkg-config --libs undula)
program time_loop
  use, intrinsic :: iso_c_binding, only: c_double, c_float
  use undula
  implicit none
  integer, parameter :: nx = 240, nz = 160, steps = 320, every = 4
  real(c_float) :: u(-1:nx + 2, -1:nz + 2), before(-1:nx + 2, -1:nz + 2), image(nx, nz)
  real(c_float), allocatable :: uncompressed(:, :, :), exact(:, :)  ! only to measure the error
  type(undula_store) :: store
  integer :: step
  real :: error

  allocate (uncompressed(nx, nz, steps / every), exact(nx, nz))
  call store%create([nx, nz], kind(u), UNDULA_SCALE, 0.03_c_double)

  u = 0
  before = 0
  do step = 1, steps
    call advance(step, nx / 3)
    if (mod(step, every) /= 0) cycle
    call store%append(u(1:nx, 1:nz))
    uncompressed(:, :, step / every) = u(1:nx, 1:nz)
  end do

  ! A second source stands in for the receivers of a real adjoint run.
  u = 0
  before = 0
  image = 0
  exact = 0
  do step = steps, 1, -1
    call advance(steps + 1 - step, 2 * nx / 3)
    if (mod(step, every) /= 0) cycle
    call store%correlate(step / every, u(1:nx, 1:nz), image)
    exact = exact + uncompressed(:, :, step / every) * u(1:nx, 1:nz)
  end do

  error = norm2(image - exact) / norm2(exact)
  print '(a, f0.1, a, es8.2)', 'ratio ', 4.0 * size(uncompressed) / real(store%bytes()), ', error of the image ', error
  call store%close()
  if (.not. error < 0.01) error stop 'the image is off by more than 1%'

contains

  ! One step of fourth order in space, with a Ricker wavelet at (source, nz / 2).
  subroutine advance(time, source)
    integer, intent(in) :: time, source
    real(c_float), allocatable :: next(:, :)
    real(c_float) :: phase
    allocate (next(nx, nz))
    next = 2 * u(1:nx, 1:nz) - before(1:nx, 1:nz) + 0.25 * (-5 * u(1:nx, 1:nz) &
      + 4.0 / 3 * (u(0:nx - 1, 1:nz) + u(2:nx + 1, 1:nz) + u(1:nx, 0:nz - 1) + u(1:nx, 2:nz + 1)) &
      - 1.0 / 12 * (u(-1:nx - 2, 1:nz) + u(3:nx + 2, 1:nz) + u(1:nx, -1:nz - 2) + u(1:nx, 3:nz + 2)))
    phase = min(((time - 45) / 12.0)**2, 50.0)
    next(source, nz / 2) = next(source, nz / 2) + (1 - 2 * phase) * exp(-phase)
    before = u
    u(1:nx, 1:nz) = next
  end subroutine

end program
