"""report.html and its figures, made from a folder of results."""
