"""External programs, Optuna and scikit-learn. Each module imports only its own library."""
