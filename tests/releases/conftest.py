import pytest

from tests.releases.frozen import RELEASES


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param
