pytest_plugins = ["tests.servers", "tests.project", "tests.daily"]
