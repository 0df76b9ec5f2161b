"""Arrays in, features out: wavelets, texture, colour, ABR and leads."""
