import pytest

from mining.errors import UsageError
from mining.records import Platform, RunnerLabel
from tests.platforms.support import job, near, reader

NVIDIA_SMI = """\
| NVIDIA-SMI {0}     Driver Version: {0}     CUDA Version: 12.9 |
|   0  NVIDIA A10G          On  | 00000000:00:1E.0 Off |
"""


@pytest.mark.parametrize(
    ("label", "backend", "model", "arch", "system"),
    [
        ("lf.linux.g5.4xlarge.nvidia.gpu", "cuda", "A10G", "sm_86", "linux"),
        ("windows.g4dn.xlarge", "cuda", "T4", "sm_75", "windows"),
        ("g6e.xlarge", "cuda", "L40S", "sm_89", "unknown"),
        ("linux.aws.h100.8", "cuda", "H100", "sm_90", "linux"),
        ("mt-l-x86iavx512-29-115-t4", "cuda", "T4", "sm_75", "linux"),
        ("linux-amd64-gpu-l4-latest-1", "cuda", "L4", "sm_89", "linux"),
        ("8xh200", "cuda", "H200", "sm_90", "unknown"),
        ("Standard_NC24ads_A100_v4", "cuda", "A100", "sm_80", "unknown"),
        ("linux.rocm.gpu.2", "rocm", None, "gfx90a", "linux"),
        ("linux.rocm.gpu.gfx942.1", "rocm", None, "gfx942", "linux"),
        ("linux-mi325-1gpu", "rocm", "MI325X", "gfx942", "linux"),
        ("windows-gfx110X-gpu", "rocm", None, None, "windows"),
        ("linux.idc.xpu", "xpu", None, None, "linux"),
        ("macos-m2-15", "unknown", None, None, "macos"),
        ("linux.24xlarge.amd", "cpu", None, None, "linux"),
        ("ubuntu-latest", "cpu", None, None, "linux"),
        ("t4g.large", "cpu", None, None, "unknown"),
        ("gpu-4090", "cuda", "RTX 4090", "sm_89", "unknown"),
        ("gr6f.4xlarge", "cuda", "L4", "sm_89", "unknown"),
        ("g7.2xlarge", "cuda", "RTX PRO 4500", "sm_120", "unknown"),
        ("linux.google.tpuv6e.1", "other", "TPU v6e", None, "linux"),
        ("linux.google.tpuv7x.4", "other", "TPU v7x", None, "linux"),
        ("trn2.48xlarge", "other", "Trainium2", None, "unknown"),
        ("linux-aarch64-a2-4", "other", None, None, "linux"),
        ("gpu", "unknown", None, None, "unknown"),
        ("runner-1080", "unknown", None, None, "unknown"),
    ],
)
def test_a_runner_label(label, backend, model, arch, system):
    found = job(runner_labels=(label,))
    assert (found.backend, found.gpu_model, found.gpu_arch, found.os) == (backend, model, arch, system)


@pytest.mark.parametrize("runner", ["pool-x7k2p-runner-t4", "ci-rtx3090"])
def test_a_runners_own_name_can_name_its_gpu(runner):
    assert job(runner=runner).backend == "cuda"


@pytest.mark.parametrize("runner", ["GitHub Actions 4090", "4f1c2d3e-a100-4b7c-9d21-0123456789ab"])
def test_a_runners_serial_number_names_no_gpu(runner):
    assert job(runner=runner) == Platform()


def test_a_gpu_build_on_a_cpu_runner_belongs_to_its_stack_and_has_no_gpu():
    found = job(job_name="linux-cuda12.4-sm80 / build", runner_labels=("linux.12xlarge",))
    assert (found.backend, found.toolkit_version, found.gpu_model) == ("cuda", "12.4", None)


def test_a_job_that_tests_a_gpu_build_without_a_gpu_is_cpu():
    assert job(job_name="linux-cuda12.4 / test (nogpu_AVX512)", runner_labels=("linux.2xlarge",)).backend == "cpu"


def test_a_mac_is_mps_only_if_the_job_says_so():
    found = job(job_name="test (mps, 1, 1)", runner_labels=("macos-m2-15",))
    assert (found.backend, found.gpu_model) == ("mps", "Apple M2")


def test_the_runner_beats_the_workflow_and_a_commits_title_says_nothing():
    assert job(workflow="cuda", runner_labels=("mi300x",)).backend == "rocm"
    assert job(job_name="unit", title="[ROCm] Fix MI300 build") == Platform()


def test_the_device_beats_the_runner_label():
    found = job(NVIDIA_SMI.format("570.86.15"), runner_labels=("linux.g4dn.xlarge",))
    assert (found.gpu_model, found.gpu_arch) == ("A10G", "sm_86")
    assert "line 2: A10G" in found.evidence


def test_the_driver_is_the_last_one_installed_and_its_cuda_version_is_no_toolkit():
    found = job(NVIDIA_SMI.format("525.89.02") + "Installing\n" + NVIDIA_SMI.format("570.86.15"))
    assert (found.driver_version, found.toolkit_version) == ("570.86.15", None)


def test_cuda_wording_on_a_rocm_runner_is_rocm():
    found = job("RuntimeError: CUDA error: out of memory\n" * 500, job_name="rocm")
    assert (found.backend, found.is_weak, found.evidence) == ("rocm", False, ("job name: rocm",))


def test_skipped_tests_and_build_targets_show_no_gpu():
    log = """\
test_matmul.py::test_fp8_cuda SKIPPED (requires H100)
test_conv.py::test_rocm_layout SKIPPED (only on MI300)
"""
    assert job(log) == Platform()
    built = job("nvcc -gencode arch=compute_90,code=sm_90 -c a.cpp")
    assert (built.backend, built.gpu_arch) == ("cuda", None)


def test_installed_cuda_wheels_do_not_make_a_cpu_runner_a_gpu():
    assert job("Successfully installed torch-2.6.0+cu124", runner_labels=("linux.2xlarge",)).backend == "cpu"


def test_a_log_can_name_its_own_job_and_runner():
    found = job("Complete job name: win-vs2022 / test\nRunner name: 'g5.xlarge-0af3'\n")
    assert (found.os, found.gpu_model) == ("windows", "A10G")


def test_colours_and_prefixes_change_nothing_and_lines_stay_right():
    log = "é\n" * 3 + "2026-01-05T10:00:00.1234567Z \x1b[1m[rank0]: GPU 0: \x1b[32mAMD Instinct\x1b[0m MI250X\r\n"
    found = job(log)
    assert (found.backend, found.gpu_arch, found.evidence) == ("rocm", "gfx90a", ("line 4: MI250X",))


def test_evidence_is_found_after_much_noise():
    log = 'File "/home/ci/a.py": CUDA error on cuda:0\n' * 20_000 + "Memory access fault by GPU node-2\n"
    assert job(log).evidence[0] == "line 20001: by GPU node-2"


def test_a_job_is_one_machine():
    log = reader("ci_job", 'platform linux -- Python 3.12\nFile "C:\\fixtures\\a.py"\nValueError')
    assert near(log, 2, 3) == log.overall()
    assert log.overall().os == "linux"


def test_a_users_rule_beats_the_log_and_implies_the_rest():
    rule = RunnerLabel(pattern=r"^big-\d+$", gpu_model="MI300X", os="linux")
    found = job(NVIDIA_SMI.format("570.86.15"), runner="big-7", runners=[rule])
    assert (found.backend, found.gpu_model, found.gpu_arch, found.os) == ("rocm", "MI300X", "gfx942", "linux")
    assert found.driver_version is None
    assert found.evidence == ("runner: big-7",)


def test_a_users_first_rule_wins_and_may_name_an_unknown_model():
    rules = [
        RunnerLabel(pattern="lab", backend="other", gpu_model="Prototype"),
        RunnerLabel(pattern=".", backend="cpu"),
    ]
    assert job(runner_labels=("lab-1",), runners=rules).gpu_model == "Prototype"
    assert job(runner_labels=("self-hosted", "lab-1"), runners=rules).backend == "other"
    assert job(runner_labels=("desk",), runners=rules).backend == "cpu"


def test_a_users_rule_applies_to_a_runner_that_only_the_log_names():
    assert job("Runner name: 'big-7'", runners=[RunnerLabel(pattern="big-", backend="xpu")]).backend == "xpu"


def test_a_bad_pattern_is_named():
    with pytest.raises(UsageError, match=r"'big-\('"):
        job(runner="big-7", runners=[RunnerLabel(pattern="big-(", backend="cuda")])
