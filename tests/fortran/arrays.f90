! Fortran's arrays as they are, and every struct's last member, which shows that the layouts agree.
program arrays
  use gpula
  implicit none

  type(c_ptr) :: g

  call expect(gpula_connect(g=g) == GPULA_OK, 'connecting')
  call dense_block()
  call complex_stack()
  call sparse_formats()
  call options_and_report()
  call named_arrays()
  call short_arrays()
  call gpula_close(g)

contains

  subroutine expect(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what

    if (.not. condition) error stop what // ': ' // gpula_text(gpula_message(g))
  end subroutine

  logical function said(words)
    character(*), intent(in) :: words

    said = index(gpula_text(gpula_message(g)), words) > 0
  end function

  subroutine dense_block()
    real(c_double), target :: a(4, 3), b(2), x(3)

    a = 99
    a(:2, :2) = reshape([2, 0, 1, 1], [2, 2])
    b = [4, 2]
    x = -1
    call expect(gpula_solve(g, gpula_dense(a, 2, 2), gpula_dense(b), gpula_dense(x, 2)) == 0, 'block')
    call expect(all(x == [1, 2, -1]), 'columns come first')
  end subroutine

  subroutine complex_stack()
    complex(c_float_complex), target :: a(2, 3, 2), b(3, 2, 2), c(2, 2, 2)
    integer :: i

    a = reshape([(cmplx(i, 1), i=1, 12)], shape(a))
    b = reshape([(cmplx(2, -i), i=1, 12)], shape(b))
    call expect(gpula_matmul(g, gpula_dense(a), gpula_dense(b), gpula_dense(c)) == 0, 'stack')
    call expect(all(c(:, :, 2) == matmul(a(:, :, 2), b(:, :, 2))), 'the second member')
  end subroutine

  ! The same three arrays are [[2, 1], [0, 1]] as CSR, and its transpose as CSC.
  subroutine sparse_formats()
    integer(c_int64_t), target :: offsets(3), indices(3)
    real(c_double), target :: values(3), b(2), x(2)
    type(gpula_array) :: a

    offsets = [1, 3, 4]
    indices = [1, 2, 2]
    values = [2, 1, 1]
    b = [4, 3]
    a = gpula_sparse(GPULA_CSR, 2, 2, 3, gpula_dense(offsets), gpula_dense(indices), gpula_dense(values))
    call expect(gpula_matmul(g, a, gpula_dense(b), gpula_dense(x)) == 0, 'csr')
    call expect(all(x == [11, 3]), 'csr product')
    a = gpula_sparse(GPULA_CSC, 2, 2, 3, gpula_dense(indices), gpula_dense(offsets), gpula_dense(values))
    call expect(gpula_matmul(g, a, gpula_dense(b), gpula_dense(x)) == 0, 'csc')
    call expect(all(x == [8, 7]), 'csc product')
  end subroutine

  subroutine options_and_report()
    integer, target :: offsets(4), columns(3)
    real(c_double), target :: values(3), b(3), x(3)
    type(gpula_options) :: options
    type(gpula_report) :: report
    type(gpula_array) :: a

    offsets = [1, 2, 3, 4]
    columns = [1, 2, 3]
    values = [1, 2, 3]
    b = 1
    a = gpula_square_csr(3, offsets, columns, gpula_dense(values))
    options = gpula_default_options()
    options%method = GPULA_METHOD_CG
    options%max_iter = 1
    call gpula_set_text(options%device, 'cpu')
    report = gpula_empty_report()
    call expect(gpula_solve(g, a, gpula_dense(b), gpula_dense(x), options, report) > 0, 'one step')
    call expect(report%status == GPULA_MAX_ITERATIONS .and. report%iterations == 1, 'the report')
    call expect(abs(report%residual - sqrt(1 / 6d0)) < 1d-12, 'the residual')
    call expect(gpula_text(report%device) == 'cpu' .and. report%solve_seconds > 0, 'the device')
    call gpula_set_text(options%device, 'a device with a very long name')
    call expect(gpula_solve(g, a, gpula_dense(b), gpula_dense(x), options) < 0, 'a long name')
  end subroutine

  subroutine named_arrays()
    real(c_float), target :: sent(3), fetched(3)
    character(20) :: name
    type(gpula_array) :: kept

    sent = [1, 2, 3]
    name = 'three'
    kept = gpula_on_device(name)
    name = 'another'
    call expect(gpula_put(g, gpula_dense(sent), kept) == 0, 'put')
    call expect(gpula_get(g, gpula_on_device('three'), gpula_dense(fetched)) == 0, 'get')
    call expect(all(fetched == sent), 'what came back')
    call expect(gpula_rm(g, gpula_on_device(name)) == GPULA_ENOTFOUND, 'another name')
    call expect(gpula_rm(g, kept) == 0, 'rm')
  end subroutine

  subroutine short_arrays()
    integer, target :: offsets(3), columns(2)
    real(c_double), target :: values(2), a(2, 2)
    type(gpula_array) :: kept

    offsets = [1, 3, 4]
    columns = [1, 2]
    values = 1
    a = 1
    kept = gpula_on_device()
    call expect(gpula_put(g, gpula_square_csr(2, offsets, columns, gpula_dense(values)), kept) < 0, 'csr')
    call expect(said('needs 24 bytes of values'), 'what is short')
    call expect(gpula_put(g, gpula_dense(a, cols=3), kept) == GPULA_EINVAL, 'too many columns')
    call expect(gpula_put(g, gpula_dense(a, rows=3), kept) == GPULA_EINVAL, 'too many rows')
  end subroutine

end program
