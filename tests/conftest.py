import ipaddress
import socket

import pytest
from hypothesis import settings

from tests.support.isolation import end_of_file
from tick.config.settings import Environment

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module", autouse=True)
def fresh_engines():
    yield
    end_of_file()


@pytest.fixture
def without_profile(monkeypatch):
    monkeypatch.setattr("tests.support.evm.PROFILE", None)


@pytest.fixture(scope="session", autouse=True)
def only_loopback():
    """No test sees the developer's keys or looks up a host beyond this machine."""
    resolve = socket.getaddrinfo

    def resolve_loopback(host, *args, **kwargs):
        name = host.decode() if isinstance(host, bytes) else host
        if name not in (None, "localhost") and not _is_loopback(name):
            pytest.fail(f"a test tried to reach {name}")
        return resolve(host, *args, **kwargs)

    with pytest.MonkeyPatch.context() as patch:
        for variable in Environment.model_fields:
            patch.delenv(variable.upper(), raising=False)
        patch.setattr(socket, "getaddrinfo", resolve_loopback)
        yield


def _is_loopback(host):
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
