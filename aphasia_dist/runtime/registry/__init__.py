"""MLflow: its stores, what is sent to them, and the models that come back."""
