from hypothesis import HealthCheck, settings


def seeded(examples):
    """The same examples on every run and machine, however busy it is."""
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
