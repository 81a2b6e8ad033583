import array_helpers
import pytest

import clwrap.array as xp


@pytest.fixture(autouse=True)
def default_queue(queue):
    with xp.default_device(queue):
        yield


@pytest.fixture(params=["own", "gpu"])
def either_style(request, queue):
    """Runs a test again with the kernels that GPUs get, so that CI covers those too."""
    if request.param == "gpu":
        array_helpers.use_kernels_for("gpu", queue)
    return request.param
