"""Tries a CI source on its latest builds."""

from typing import TYPE_CHECKING

from mining.records import FAILED_CONCLUSIONS
from mining.sources.ci.builds import Build, Job
from mining.sources.probes import Doubt, Probe

if TYPE_CHECKING:
    from mining.sources.ci.source import CiSource

_SAMPLE_BYTES = 4096
_MOST_TRIED = 3


class Trial:
    """Each probe goes on from what the listing found."""

    def __init__(self, source: "CiSource") -> None:
        self.builds: list[Build] = []
        self._has_artifact = False
        self._source = source

    @property
    def jobs(self) -> list[Job]:
        """Those that ran to their end, the failed ones first."""
        jobs = (job for build in self.builds for job in build.jobs if job.log_path)
        ended = [job for job in jobs if job.document.conclusion in ("success", *FAILED_CONCLUSIONS)]
        return sorted(ended, key=lambda job: job.document.conclusion == "success")

    def probes(self) -> list[Probe]:
        reports = [Probe("test reports", self._reports, is_needed=False)] if self._source.report_patterns() else []
        return [Probe("listing", self._listing), Probe("logs", self._logs), *reports]

    def sample(self, artifact_path: str) -> None:
        if not self._has_artifact:
            self._has_artifact = self._source.client.get(artifact_path, max_bytes=_SAMPLE_BYTES).ok

    def _listing(self) -> str:
        latest = sorted(self._source.latest(), key=lambda listed: not listed.is_suspect)
        if not latest:
            raise Doubt("it shows no build: check project, and the patterns in workflows and branches")
        for listed in latest[:_MOST_TRIED]:
            if not self.jobs and (build := listed.build.read()):
                self.builds.append(build)
        return "its builds and their jobs can be read"

    def _logs(self) -> str:
        for job in self.jobs[:_MOST_TRIED]:
            reply = self._source.log_of(job, _SAMPLE_BYTES)
            if reply.ok and self._source.status_of(reply.text()) in ("stored", "cut"):
                return f"read the start of {job.document.url}"
        if self.jobs:
            raise Doubt(f"the latest jobs show no log; unless they have expired, {self._source.client.token_advice()}")
        raise Doubt("not tried: the latest builds have no job that ran to its end")

    def _reports(self) -> str:
        client = self._source.client
        for job in self.jobs[:1]:
            before = client.requests_made
            if job.test_cases() or self._has_artifact:
                return f"read the report of {job.document.url}"
            if client.requests_made > before:
                return f"they can be asked for, but none was found for {job.document.url}"
        raise Doubt("not tried: the latest job has no report")
