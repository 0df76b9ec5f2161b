"""A reader for each format. Each adds a file's statements to a `Graph`, and follows no import."""
