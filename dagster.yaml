# Read by `dagster dev` in this folder when DAGSTER_HOME is unset.
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 2
python_logs:
  python_log_level: INFO
  managed_python_loggers:
    - enhancer_assets
