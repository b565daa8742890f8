"""From photos and text to unit vectors in one space."""
