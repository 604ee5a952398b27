"""What every route shares: authentication, reading bodies, logging and errors."""
