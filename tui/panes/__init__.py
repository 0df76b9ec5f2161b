"""The tabs of the main screen, one for each job."""
