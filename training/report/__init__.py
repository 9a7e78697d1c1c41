"""Reports on a model: terminal tables, the review sheet and the HTML page."""
