"""Filters over a window: along one axis, or over any neighbourhood."""
