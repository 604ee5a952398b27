"""Files of rows and columns, and how their columns become the parts of a case."""
