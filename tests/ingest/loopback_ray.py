"""A Ray cluster that stays on loopback, and work that gets its worker killed."""

import os
import secrets
import signal
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from fusion.ingest.batches import Batch
from fusion.ingest.files import _read_file

ENVIRONMENT = {
    # Otherwise Ray learns this machine's address from a UDP socket to a public name server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_DATA_USAGE_DISABLED": "1",
    "HF_HUB_OFFLINE": "1",
    "PYTHONPATH": str(Path(__file__).parents[2]),
}
# A node that finds a TPU asks its cloud's metadata server about it.
NODE = {"node_ip_address": "127.0.0.1", "resources": {"TPU": 0}, "include_log_monitor": False}
NOTICE_DEATHS_SOON = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 300}


@contextmanager
def loopback_cluster():
    """A head without workers."""
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        own = {"RAY_TMPDIR": folder, "RAY_AUTH_TOKEN": secrets.token_hex()}
        for name, value in (ENVIRONMENT | own).items():
            patch.setenv(name, value)
        from ray._private import node, ray_constants
        from ray.cluster_utils import Cluster

        assert not ray_constants.ENABLE_RAY_CLUSTER, "Ray was imported before it was set up"
        # Even with the dashboard and usage statistics off, this server probes cloud metadata
        # addresses and reports that the statistics are off.
        patch.setattr(node.Node, "start_api_server", lambda *args, **options: None)
        cluster = Cluster(shutdown_at_exit=True)
        try:
            head = {"include_dashboard": False, "no_monitor": True}
            cluster.add_node(num_cpus=0, _system_config=NOTICE_DEATHS_SOON, **head, **NODE)
            yield cluster
        finally:
            cluster.shutdown()


def read_or_die(path, reading, in_archive):
    """Dies at record 1,200 of a file, the first time."""
    died = path.with_name(f".{path.name}.died")
    for number, record in enumerate(_read_file(path, reading, in_archive)):
        if number == 1200 and not died.exists():
            died.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        yield record


class StuckBatch(Batch):
    """The first worker to get the report STUCK names its node in a file, and waits for death."""

    def encode(self, encoder):
        import ray

        for report in self.reports.values():
            if report.id == "STUCK" and not (note := Path(report.url)).exists():
                note.with_suffix(".draft").write_text(ray.get_runtime_context().get_node_id())
                note.with_suffix(".draft").rename(note)
                time.sleep(600)
        return super().encode(encoder)
