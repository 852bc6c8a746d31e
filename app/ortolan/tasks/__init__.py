"""Worker processes, clusters and background jobs, with progress and cancellation."""
