"""Which attributes an answer rests on, and how firmly."""
