"""One module a format: a file in, a tidy table and its rejected rows out."""
