from numpy_cases import cases

CASES = [
    *cases(
        """
        np.mean(real(n, 3), 0), np.mean(real()), np.mean([1, 2]), np.mean(3)
        np.mean(real(2, n, 3), (0, 1), None, None, True)
        np.mean(real(n, 3), 1, where=mask(n, 3)), np.mean(real(n, 3), where=mask(3))
        np.mean(real(3), where=False)
        np.var(real(n, 3), 0), np.std(real(n, 3)), np.var(real())
        np.var(real(4, n), 0, None, None, 1, True), np.std(real(4, 3), 0, ddof=1.5)
        np.var(real(9, n), 0, where=mask(9, n)), np.var(real(3), where=False)
        np.nanmean(gaps(n, 3), 0), np.nanmean(gaps(2, 30), 0, keepdims=True), np.nanmean(gaps())
        np.nanmean(gaps(n, 9), 1, where=mask(9))
        np.nanvar(gaps(n, 3), 0), np.nanvar(gaps(3, 30), 0, None, None, 1, True)
        np.nanstd(gaps(9, n), ddof=1), np.nanstd(gaps(n, 9), 1, where=mask(9), keepdims=True)
        np.std(real(9, n), 0, T, keepdims=True, where=mask(9, n))
        np.nanvar(gaps(9, n), 0, where=mask(9, 1)), np.nanstd(gaps(9, n), 0, out=np.std(real(2, n), 0))
        np.nanargmin(x(n, 3), 1, np.zeros(n, "i8"))
        !np.percentile(x(3), 50, weights=x(3))
        !np.nanpercentile(x(3), 50, weights=x(3))
        !np.nanquantile(x(3), 0.5, weights=x(3))
        !np.sort(x(3), order="field")
        !np.mean(x(2, 3), 2)
        !np.mean(x(3), where=mask(2, 3))
        !np.var(x(3), where=below(2, 3))
        !np.mean(x(2, 3), 0, out=np.zeros(2, dtype=F))
        """,
        ulps=8,
    ),
    *cases(
        """
        np.mean(x(n, 3), 0, np.float32), np.var(x(n, 3), 0, np.float32)
        np.mean(x(n, 4), 1, F), np.nanmean(gaps(n, 3), 0, F), np.nanstd(gaps(n, 3), 0, F).dtype
        np.mean(x(4, 3), 0, np.int32), np.mean(x(4, 3), 0, np.complex64)
        out = np.zeros(n, dtype=np.float32); np.mean(x(4, n), 0, out=out) is out, out
        out = np.zeros(n, dtype=F); np.nanmean(gaps(4, n), 0, out=out) is out, out
        out = np.zeros(n, dtype=F); np.std(x(4, n).astype(F), 0, out=out) is out, out
        out = np.zeros(n, dtype=F); np.nanvar(gaps(4, n).astype(F), 0, out=out) is out, out
        """,
        kinds="biuf",
        ulps=8,
    ),
    *cases(
        """
        np.var(real(4, n), 0, correction=1), np.nanstd(gaps(9, n), correction=1), np.nanvar(gaps(9), correction=1)
        !np.std(x(4), ddof=1, correction=1)
        """,
        ulps=8,
        since="2.0.0",
    ),
    *cases("!np.nanmean(gaps(3), dtype=np.int32)", kinds="fc"),
    *cases(
        """
        np.nansum(gaps(n, 3)), np.nansum(gaps(n, 3), 0, None, None, True), np.nansum(gaps())
        np.nansum(gaps(n, 3), 1, np.complex64, initial=2, where=mask(3))
        np.nanprod(gaps(n, 3), 1), np.nanprod(gaps(3), keepdims=True, initial=2, where=mask(3))
        out = np.zeros(n, dtype=T); np.nansum(gaps(3, n), 0, T, out) is out, out
        out = np.zeros(n, dtype=T); np.nanprod(gaps(2, n), 0, T, out) is out, out
        np.nancumsum(gaps(n, 3)), np.nancumsum(gaps(n, 3), 0), np.nancumsum(gaps())
        out = np.zeros((n, 3), dtype=T); np.nancumsum(gaps(n, 3), 1, T, out) is out, out
        out = np.zeros((n, 3), dtype=T); np.nancumprod(gaps(n, 3), 1, T, out) is out, out
        np.nanmin(gaps(n, 3)), np.nanmin(gaps(2, 30), 0, None, True), np.nanmin(gaps())
        np.nanmax(gaps(2, n, 3), (0, 2)), np.nanmax(gaps(2, 30), 0, keepdims=True)
        np.nanmin(gaps(n, 9), 0, initial=1), np.nanmax(gaps(n, 9), 0, initial=0, where=mask(9))
        out = np.zeros(n, dtype=T); np.nanmax(gaps(3, n), 0, out) is out, out
        np.nanargmin(gaps(n, 30)), np.nanargmin(gaps(n, 30), 1, keepdims=True)
        np.nanargmax(gaps(30, n), 0), np.nanargmax(gaps(30, 2), keepdims=True), np.nanargmax(x())
        out = np.zeros(n, dtype=np.int64); np.nanargmax(gaps(30, n), 0, out) is out, out
        !np.nanmin(x(0))
        !np.nanmax(x(3), where=mask(3))
        !np.nanargmin(x(0))
        """,
        ulps=1,
    ),
    *cases(
        """
        np.nanmin(gaps(2, 30), 0, initial=np.nan, where=mask(30)), np.nanmax(x(n), initial=np.nan)
        !np.nanargmin(x(3) * np.nan)
        !np.nanargmax(gaps(1, 30), 0)
        """,
        kinds="fc",
    ),
]
