from numpy_cases import cases

# Each length and layout costs a build, so test_fft.py has the rest, among its slow tests.
CASES = [
    *cases(
        """
        np.fft.fft(real(n, 4))
        np.fft.irfft(np.fft.rfft(real(n), 6, norm="ortho"), 5)
        np.fft.fftshift(x(n, 3)), np.fft.ifftshift(x(n, 3), 0)
        !np.fft.fft(x(3), 0)
        !np.fft.fft(x(3), 2.0)
        !np.fft.fft(x(3), axis=1)
        !np.fft.fft(x())
        !np.fft.ifft(x(3), norm="both")
        !np.fft.irfft(x(1))
        !np.fft.fft2(x(3))
        !np.fft.fftn(x(3, 3), (2, 2), (0,))
        !np.fft.fftshift(x(3), 1)
        !np.fft.fftfreq(2.0)
        !np.fft.fftfreq(-1)
        """,
        ulps=4,
        since="2.0.0",
    ),
    *cases("np.fft.fftfreq(n, 0.5), np.fft.rfftfreq(n + 1, d=3)", ulps=1),
    *cases("!np.fft.rfftn(x(3), axes=())", since="2.0.0", before="2.6.0"),
    *cases("!np.fft.rfft(x(4))", "c", since="2.0.0"),
    *cases("!np.fft.fft(x(4), out=x(4))", "f", since="2.0.0"),
]
