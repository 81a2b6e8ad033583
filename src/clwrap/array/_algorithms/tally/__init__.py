"""Totals by index: counts, sums and extremes of the elements that fall in each bin."""
