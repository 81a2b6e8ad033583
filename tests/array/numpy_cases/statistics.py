from numpy_cases import cases

PICKING = ["lower", "higher", "nearest", "inverted_cdf", "closest_observation"]
BLENDING = [
    "linear",
    "midpoint",
    "averaged_inverted_cdf",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "median_unbiased",
    "normal_unbiased",
]
# Many of these fall on an element, or halfway between two, only if they round as doubles do.
EVERY_STEP = "[np.percentile(x(k), host.arange(101), method={!r}) for k in (1, 10, 11, 50)]"

CASES = [
    *cases(
        """
        np.median(real(n)), np.median(real(4, 3), 0), np.median(real()), np.median([1, 4])
        np.median(real(2, 3, 4), (2, 0), None, True, True), np.median(real(3), ())
        np.median(gaps(30, 2), 1), np.median(real(3, 3000), -1)
        np.nanmedian(gaps(n)), np.nanmedian(gaps(4, 30), 0, None, False, True)
        out = np.zeros(n, dtype=np.complex64); np.median(x(4, n), 0, out) is out, out
        out = np.zeros(3, dtype=np.complex64); np.nanmedian(gaps(4, 3), 0, out) is out, out
        !np.median(x(3), 1)
        np.ptp(x(n, 3)), np.ptp(x(3, n), 0, None, True), np.ptp(x())
        """,
        ulps=1,
    ),
    *cases("\n".join(map(EVERY_STEP.format, PICKING)), kinds="biuf", since="2.0.0"),
    *cases("\n".join(map(EVERY_STEP.format, BLENDING[1:3])), kinds="iuf", ulps=1),
    *cases(
        "\n".join(
            f"[np.quantile(real(7), q, method={method!r}) for q in (0.0, 0.05, 0.3, 0.8, 1.0)]"
            for method in BLENDING
        ),
        kinds="iuf",
        ulps=16,
        since="2.0.0",
    ),
    *cases(
        """
        np.quantile(real(n), 0.3), np.quantile(real(), 0.3), np.quantile(x(4), 1)
        np.quantile(x(4, n), [0.25, 0.5], 0), np.quantile(x(4), []), np.quantile(x(4), [[0.5, 1]])
        np.quantile(x(2, 3, 4), np.asarray([0.25, 1], dtype=F), (0, 2), None, True, keepdims=True)
        np.quantile(gaps(30, 2), 0.4, 1), np.percentile(x(3, 5), 30, 1, None, True, "lower", True)
        np.nanquantile(gaps(5, 30), [0, 0.25, 1], 0), np.nanquantile(gaps(n), 0.3)
        np.nanquantile(gaps(2, 30), 0.5, 0, None, True, "nearest", True)
        np.nanpercentile(gaps(3, 9), 30, 1, None, True, "higher", True)
        out = np.zeros(3, dtype=F); np.quantile(x(4, 3), 0.5, 0, out) is out, out
        out = np.zeros(3, dtype=F); np.percentile(x(4, 3), 50, 0, out) is out, out
        out = np.zeros(3, dtype=F); np.nanquantile(gaps(4, 3), 0.5, 0, out) is out, out
        out = np.zeros(3, dtype=F); np.nanpercentile(gaps(4, 3), 50, 0, out) is out, out
        !np.quantile(x(3), 1.5)
        !np.quantile(x(3), [0.5, np.nan])
        !np.percentile(x(3), -1)
        !np.quantile(x(3), 0.5, method="best")
        !np.quantile(x(3), 0.5, weights=x(3))
        """,
        kinds="iuf",
        ulps=4,
        since="2.0.0",
    ),
    *cases("!np.quantile(x(3), 0.5)", kinds="bc"),
    *cases(
        """
        np.average(real(n, 3)), np.average(real(4, n), 0, None, True, keepdims=True)
        np.average(real(n, 3), weights=below(5, n, 3) + 1, returned=True)
        np.average(real(n, 3), 1, [1, 2, 4], True), np.average(real(), weights=2)
        w = (below(5, 4) + 1).astype(T); np.average(real(4, n), 0, w, True, keepdims=True)
        np.average(real(2, 3, 4), (2, 0), below(5, 4, 2) + 1)
        !np.average(x(2), weights=[1, -1])
        !np.average(x(2, 3), weights=[1, 2])
        !np.average(x(2, 3), 1, [1, 2])
        np.cov(real(3, n)), np.cov(real(n, 6)), np.cov(real(6)), np.cov(real(6), real(2, 6))
        np.cov(real(6, 2), real(6), False, True), np.cov(real(2, 6), ddof=2)
        np.cov(real(2, 4), fweights=[1, 2, 0, 3]), np.cov(real(2, 4), aweights=[1, 0.5, 2, 3])
        np.cov(real(2, 3), None, True, False, 2, [4, 2, 3], [1, 0.5, 2])
        np.cov(real(2, 6), dtype=np.complex64), np.corrcoef(real(2, 6), dtype=np.complex64)
        np.corrcoef(real(n, 30)), np.corrcoef(real(30)), np.corrcoef(real(30, 2), real(30), False)
        !np.cov(x(2, 2, 2))
        !np.cov(x(2, 3), x(4))
        !np.cov(x(3), ddof=0.5)
        !np.cov(x(3), fweights=[1, 0.5, 1])
        !np.cov(x(3), aweights=[1, -1, 1])
        """,
        ulps=16,
        since="2.0.0",
    ),
]
CASES += cases(
    "out = np.zeros(n, dtype=T); np.ptp(x(4, n), 0, out) is out, out", "iuf", since="2.0.0"
)
