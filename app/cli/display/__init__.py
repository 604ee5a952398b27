"""What commands print to a terminal or write to files."""
