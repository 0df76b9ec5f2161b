"""Auditory brainstem responses. Times are in milliseconds and voltages in microvolts."""
