"""A registered model behind `mlflow.pyfunc`, loaded once and given recording after recording."""
