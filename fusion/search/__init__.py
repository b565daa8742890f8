"""From a query to ranked reports with their evidence."""
