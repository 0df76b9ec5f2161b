"""Plots and pages: all that needs Matplotlib or HTML."""
