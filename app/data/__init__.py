"""What the table and prediction routes say about data."""
