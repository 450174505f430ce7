"""scikit-learn estimators over `FTRLProximal` and the table models. Needs the extra `sklearn`.

They pass scikit-learn's estimator checks, but for the two on sample weights. Those expect a weight
of 2 to equal a repeated row in any order, and an online learner depends on the order of its rows.
"""

from ftrl._extras import require

require("sklearn", "sklearn")

from ftrl._sklearn.linear import FTRLClassifier, FTRLRegressor
from ftrl._sklearn.tables import TableClassifier, TableRegressor

__all__ = ["FTRLClassifier", "FTRLRegressor", "TableClassifier", "TableRegressor"]

for _estimator in (FTRLClassifier, FTRLRegressor, TableClassifier, TableRegressor):
    _estimator.__module__ = __name__  # which pickles then name
