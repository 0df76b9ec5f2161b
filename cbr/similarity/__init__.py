"""How alike two values of one attribute are, from 0 to 1."""
