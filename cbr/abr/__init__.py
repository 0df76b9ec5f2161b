"""Auditory brainstem responses: reading, analysing, keeping and correcting them."""
