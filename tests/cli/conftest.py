import pytest
from product import scanpath, write_audience


@pytest.fixture
def audience(tmp_path):
    return write_audience(tmp_path / "audience", **{n: scanpath(seed=i) for i, n in enumerate("abc")})
