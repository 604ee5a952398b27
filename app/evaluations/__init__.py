"""What an evaluation does, from request to report, apart from HTTP and the job engine."""
