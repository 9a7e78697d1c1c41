"""Chinese spelling: wrong, missing, extra and swapped characters. Start at speller.py."""
