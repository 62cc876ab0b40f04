import pytest

from hexzero import _core


@pytest.fixture(params=[False, True], ids=["fastest", "portable"])
def kernels(request):
    _core.use_portable_kernels(request.param)
    yield
    _core.use_portable_kernels(False)
