"""Code that runs as an interpreter starts, before Sorus is imported. `sorus run` puts this folder on PYTHONPATH."""
