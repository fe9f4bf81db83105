"""Where the analysis runs. interface.py says what an executor must do, and workers.py does it in local processes."""
