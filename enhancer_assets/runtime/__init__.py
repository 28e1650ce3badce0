"""The incremental build, jobs, schedules and executors."""
