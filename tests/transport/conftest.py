from tests.support.socket_fixtures import *  # noqa: F403
