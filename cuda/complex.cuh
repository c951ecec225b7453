/* The part of C's complex arithmetic that steps use, with the same layout. */
#ifndef CUDA_COMPLEX_CUH
#define CUDA_COMPLEX_CUH

#define HOST_DEVICE __host__ __device__ __forceinline__

template <class Real>
struct alignas(2 * sizeof(Real)) complex {
    Real re, im;

    complex() = default;
    HOST_DEVICE complex(Real real, Real imaginary = 0) : re(real), im(imaginary)
    {
    }
    template <class Other>
    HOST_DEVICE complex(complex<Other> z) : re((Real)z.re), im((Real)z.im)
    {
    }

    friend HOST_DEVICE complex operator-(complex a)
    {
        return { -a.re, -a.im };
    }
    friend HOST_DEVICE complex operator+(complex a, complex b)
    {
        return { a.re + b.re, a.im + b.im };
    }
    friend HOST_DEVICE complex operator-(complex a, complex b)
    {
        return { a.re - b.re, a.im - b.im };
    }
    friend HOST_DEVICE complex operator*(Real a, complex b)
    {
        return { a * b.re, a * b.im };
    }

    friend HOST_DEVICE complex operator*(complex a, complex b)
    {
        return { a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re };
    }

    /* Scaled first, so that |b|^2 neither overflows nor underflows. */
    friend HOST_DEVICE complex operator/(complex a, complex b)
    {
        Real size = fmax(fabs(b.re), fabs(b.im));
        complex unit_conjugate = { b.re / size, -b.im / size }, product = a * unit_conjugate;
        Real divisor = b.re * unit_conjugate.re - b.im * unit_conjugate.im;

        return { product.re / divisor, product.im / divisor };
    }
};

typedef complex<double> c128;
typedef complex<float> c64;

#define LA_COMPLEX(re, im) c128(re, im)

static HOST_DEVICE double RE(double x)
{
    return x;
}
static HOST_DEVICE double IM(double)
{
    return 0;
}
template <class Real>
static HOST_DEVICE double RE(complex<Real> z)
{
    return z.re;
}
template <class Real>
static HOST_DEVICE double IM(complex<Real> z)
{
    return z.im;
}

#endif
