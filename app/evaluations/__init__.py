"""An evaluation from request to report, independent of HTTP and of the job engine."""
