"""The model: its self-test, its calibration, its accelerator and its speed."""

from collections.abc import Iterator

from livegate.calibration.file import door_threshold
from livegate.doctor.findings import Finding, Status
from livegate.doctor.installed import STOP
from livegate.doctor.site import Site
from livegate.vision.accelerator import CPU
from livegate.vision.checker import Checker
from livegate.vision.runtime import runtime_name


def check_model(site: Site) -> Iterator[Finding]:
    """Opening a bundle checks its hashes and known answers."""
    yield Finding(Status.OK, f"{Checker(site.config.model).manifest.name} passes its self-test on {runtime_name()}")


def check_calibration(site: Site) -> Iterator[Finding]:
    fitted = door_threshold(site.config.model, site.config.camera, site.config_path)
    if fitted.problem:
        yield Finding(Status.WARN, fitted.problem, "record and calibrate again (docs/fitting.md)")
    elif fitted.threshold:
        yield Finding(Status.OK, f"this door's threshold of {fitted.threshold:g} applies")
    else:
        yield Finding(Status.SKIP, "there is none, so the bundle's threshold applies (docs/fitting.md)")


def check_accelerator(site: Site) -> Iterator[Finding]:
    config = site.config
    if config.accelerator == CPU:
        yield Finding(Status.SKIP, "none is configured, so the CPU is used")
    elif site.service.running:
        yield Finding(Status.SKIP, f"the service holds it and reports its faults. To test it: {STOP}")
    else:
        checker = Checker(config.model, accelerator=config.accelerator, cpu_fallback=config.cpu_fallback)
        if problem := checker.accelerator_problem:
            yield Finding(Status.WARN, f"the CPU is used, since {problem}", "see docs/performance.md")
        else:
            yield Finding(Status.OK, f"screening runs on {checker.accelerator}")


def check_latency(site: Site) -> Iterator[Finding]:
    if site.service.running:
        yield Finding(Status.SKIP, f"timing would slow the service, and be slowed by it. To test it: {STOP}")
        return
    from livegate.bench.budgets import breaches, is_pi
    from livegate.bench.timing import run_cases

    frame, close_up, verdict = run_cases(site.config.model, ["frame", "close_up", "verdict"])
    if over := breaches([frame, close_up, verdict]):
        mend = (
            "stop other programs, and check cooling and power (vcgencmd get_throttled). livegate bench has the details"
        )
        yield Finding(Status.FAIL if is_pi() else Status.WARN, "; ".join(over), mend)
    else:
        yield Finding(Status.OK, f"{frame.mean_ms:.1f} ms a frame, and {verdict.mean_ms:.0f} ms to a live verdict")
