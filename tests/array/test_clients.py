"""SciPy and scikit-learn, unmodified. They read SCIPY_ARRAY_API on import, hence the subprocess."""

import pytest

SCRIPT = """
import numpy as np, scipy.special, scipy.stats, sklearn
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler
import clwrap.array as xp

sklearn.set_config(array_api_dispatch=True)
rng = np.random.default_rng(0)
labels = rng.integers(0, 2, 60)
data = (rng.standard_normal((60, 4)) + labels[:, None]).astype(np.float32)
for client in (
    lambda x, y: scipy.special.softmax(x, axis=1),
    lambda x, y: scipy.stats.zscore(x),
    lambda x, y: scipy.stats.ttest_1samp(x, 0.5).pvalue,
    lambda x, y: StandardScaler().fit_transform(x),
    lambda x, y: GaussianNB().fit(x, y).predict_proba(x),
    lambda x, y: LogisticRegression().fit(x, y).predict_proba(x),
    lambda x, y: PCA(2, svd_solver="full").fit_transform(x),
    lambda x, y: PCA(2, svd_solver="covariance_eigh").fit(x).score_samples(x),
    lambda x, y: Ridge(solver="svd").fit(x, y).predict(x),
    lambda x, y: LinearDiscriminantAnalysis().fit(x, y).predict_proba(x),
    lambda x, y: GaussianMixture(2, init_params="random", random_state=0).fit(x).score_samples(x),
):
    result = client(xp.asarray(data), xp.asarray(labels))
    np.testing.assert_allclose(result.read(), client(data, labels), atol=2e-4)
"""


@pytest.mark.slow
def test_they_give_their_numpy_results(run_python):
    pytest.importorskip("scipy", "1.16")
    pytest.importorskip("sklearn", "1.8")
    run_python(SCRIPT, timeout=170, env={"SCIPY_ARRAY_API": "1"})
