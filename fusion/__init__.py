"""Find aviation safety reports from a photo, words and facts."""
