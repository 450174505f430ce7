"""The scikit-learn estimators. `ftrl.sklearn` exports them."""
