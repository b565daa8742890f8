"""The methods, fitted to reports."""
