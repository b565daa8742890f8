"""From users' files and the NTSB's servers to reports in a library."""
