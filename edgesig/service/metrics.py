"""What Prometheus is told. No label holds a name or a score."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

BUCKETS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3)


class Metrics(CollectorRegistry):
    def __init__(self) -> None:
        super().__init__()
        ProcessCollector(registry=self)
        self.requests = Counter(
            "edgesig_requests", "Requests for a verdict.", ["source", "outcome"], registry=self
        )
        self.steps = Histogram(
            "edgesig_step_seconds",
            "Time to open, judge, commit or close a request.",
            ["step"],
            buckets=BUCKETS,
            registry=self,
        )
        self.device_up = Gauge(
            "edgesig_device_up", "1 while a device works.", ["device"], registry=self
        )
