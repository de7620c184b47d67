import pytest

from tests.service.web.harness import daemon_in


@pytest.fixture
async def daemon(state_dir):
    """With a simulated pad, and ada enrolled."""
    async with daemon_in(state_dir) as running:
        await running.enrol("ada")
        yield running
