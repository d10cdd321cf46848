"""External programs, Optuna, scikit-learn and ioh. Each module imports only its own library."""
