import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from backtester.scoring.fitting import _weights

FEATURES = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=["noise", "good", "bad"])
RETURNS = 2 * FEATURES["good"] - FEATURES["bad"]
EXACT = {"noise": 0, "good": 2, "bad": -1}


def weights(model, labels=RETURNS):
    return _weights(model.fit(FEATURES, labels), list(FEATURES))


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (LinearRegression(), EXACT),
        (make_pipeline(LinearRegression()), EXACT),
        (make_pipeline(FunctionTransformer(np.positive), LinearRegression()), EXACT),
        (GridSearchCV(make_pipeline(Ridge()), {"ridge__alpha": [0, 99]}), EXACT),
        (make_pipeline(SelectKBest(f_regression, k=2), make_pipeline(LinearRegression())), {"good": 2, "bad": -1}),
        (make_pipeline(StandardScaler(), LinearRegression()), (FEATURES.std(ddof=0) * pd.Series(EXACT)).to_dict()),
        # Neither has a weight that can be given a name.
        (make_pipeline(FunctionTransformer(np.fliplr), LinearRegression()), {}),
        (KNeighborsRegressor(), {}),
    ],
)
def test_a_linear_model_gives_signed_coefficients_under_the_right_names(model, expected):
    assert weights(model) == ({}, pytest.approx(expected, abs=1e-9))


@pytest.mark.parametrize("edges", [[0], [-1, 1]])
def test_a_classifiers_coefficients_are_of_its_highest_label(edges):
    _, found = weights(LogisticRegression(), np.digitize(RETURNS, edges))
    assert found["good"] > 1 and found["bad"] < -1


def test_coefficients_of_pairs_of_labels_are_not_shown():
    assert weights(SVC(kernel="linear"), np.digitize(RETURNS, [-1, 1])) == ({}, {})


def test_a_forest_in_a_pipeline_gives_importances():
    importance, coefficients = weights(make_pipeline(StandardScaler(), RandomForestRegressor(5, random_state=0)))
    assert importance["good"] > importance["bad"] > importance["noise"] and not coefficients
