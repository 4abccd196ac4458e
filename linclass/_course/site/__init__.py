"""`linclass --html`: the course, the manual and the API reference as one site."""
