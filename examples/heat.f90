! Heat along a rod with cold ends, by backward Euler: each step solves (I + r T) u' = u, where T is
! the second difference. The matrix is set up once, and each step moves only u.
program heat
  use gpula
  implicit none

  integer, parameter :: n = 2000, steps = 50
  real(c_double), parameter :: pi = acos(-1d0), h = 1d0 / (n + 1), dt = 1d-3, r = dt / h**2
  integer, target :: offsets(n + 1), columns(3 * n)
  real(c_double), target :: values(3 * n), u(n), next(n)
  type(c_ptr) :: g
  type(gpula_array) :: a, solver
  integer :: i, j, k, step

  k = 1
  do i = 1, n
    offsets(i) = k
    do j = max(i - 1, 1), min(i + 1, n)
      columns(k) = j
      values(k) = merge(1 + 2 * r, -r, j == i)
      k = k + 1
    end do
    u(i) = sin(pi * i * h)
  end do
  offsets(n + 1) = k

  a = gpula_square_csr(n, offsets, columns, gpula_dense(values))
  solver = gpula_on_device()
  call check(gpula_connect(g=g))
  call check(gpula_solver(g, a, solver))
  do step = 1, steps
    call check(gpula_solve(g, solver, gpula_dense(u), gpula_dense(next)))
    u = next
  end do
  call gpula_close(g)

  print '(a, f7.5)', 'peak ', maxval(u)
  print '(a, f7.5)', 'theory ', (1 + dt * pi**2)**(-steps)

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status

    if (status /= GPULA_OK) error stop gpula_text(gpula_message(g))
  end subroutine

end program
