from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from sklearn_brnn import HiddenSizeSearch

from .helpers import mixed, plain

ESTIMATORS = [mixed(), HiddenSizeSearch(plain(), sizes=[1, 2])]


@parametrize_with_checks(ESTIMATORS)
def test_check(estimator, check):
    check(estimator)


def test_column_names():
    for estimator in ESTIMATORS:
        check_dataframe_column_names_consistency(type(estimator).__name__, estimator)
