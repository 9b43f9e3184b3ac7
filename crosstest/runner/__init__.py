"""What runs tests and counts them. It knows no suite."""
