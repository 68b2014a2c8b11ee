"""What a name or a line may claim about the hardware, and what beats it."""

import pytest

from tests.platforms.support import job, near, reader

CUDA_SETTINGS = (
    "config: {'device': 'cuda'}\nSuccessfully installed torch-2.6.0+cu124\nCUDA used to build PyTorch: 12.4\n"
)
DIFF = "@@ -4,3 +4,3 @@ def pad(rows):\n import torch\n-x = load('libamdhip64.so')\n+x = 'cuda:0'\n return x\n"


@pytest.mark.parametrize(
    ("name", "platform", "model"),
    [
        ("mi300_1: Platform Tests (CUDA)", "rocm", "MI300"),
        ("mi300_2: Distributed Tests (2xH100-2xMI250)", "rocm", "MI300"),
        ("mi250_1: V1 others (CPU)", "rocm", "MI250"),
        ("V1 attention (H100-MI325)", "rocm", "MI325X"),
        ("Kernels (2 B200s)", "cuda", "B200"),
        ("Platform Tests (CUDA)", "cuda", None),
        ("sycl on a100", "cuda", "A100"),
        ("x64-nvidia-t4-vulkan", "vulkan", "T4"),
        ("Intel HPU Test", "gaudi", None),
        ("Ascend NPU Test", "ascend", None),
        ("Snapdragon NPU", "other", None),
        ("Arm CPU Test", "cpu", None),
        ("Lint / pre-commit (3.12)", "cpu", None),
        ("build-docs", "cpu", None),
        ("docs (2 GPUs)", "unknown", None),
        ("style-transfer", "unknown", None),
        ("docs tests", "unknown", None),
        ("Basic Correctness", "unknown", None),
        ("Weight formats", "unknown", None),
    ],
)
def test_a_jobs_name(name, platform, model):
    found = job(job_name=name)
    assert (found.accelerator or found.backend, found.gpu_model) == (platform, model)


def test_only_a_job_that_is_known_to_need_no_gpu_is_cpu_work():
    assert job(job_name="docs", runner_labels=("self-hosted", "gpu")).backend == "unknown"
    assert job(job_name="unit", runner_labels=("ubuntu-22.04", "gpu")).backend == "unknown"
    assert job("Successfully installed torch-2.6.0+cpu\nusing cuda:0").backend == "unknown"


@pytest.mark.parametrize(
    ("line", "accelerator"),
    [
        ("devices: [TpuDevice(id=0, process_index=0)]", "tpu"),
        ('  File "/venv/torch_npu/npu/utils.py", line 9, in synchronize', "ascend"),
        ("==== HABANA PT BRIDGE CONFIGURATION ====", "gaudi"),
        ("+ neuronx-cc compile step.hlo", "neuron"),
    ],
)
def test_an_accelerator_at_work_beats_cudas_settings_and_wheels(line, accelerator):
    found = job(CUDA_SETTINGS + line)
    assert (found.backend, found.accelerator, found.toolkit_version) == ("other", accelerator, None)


def test_linting_an_accelerators_code_is_cpu_work():
    assert job("vllm_ascend/worker.py:12: error: Name 'rows' is not defined", job_name="mypy").backend == "cpu"


def test_an_errors_origin_names_the_accelerator():
    found = near(reader("ci_job", "it stopped"), 1, backend="other", accelerator="gaudi", is_gpu=True)
    assert (found.backend, found.accelerator) == ("other", "gaudi")


@pytest.mark.parametrize(
    "log",
    [
        "    # padded for CUDA graphs",
        "    if device == 'cuda':",
        "ImportError('libcuda.so.1: cannot open shared object file')",
        "INFO Unable to initialize backend 'tpu': Failed to open libtpu.so",
        " * [new branch]  tune-gfx942 -> origin/tune-gfx942",
        "GPU available: False, used: False\nconfig: {'device': 'cuda'}",
        "copying torch_npu/npu/utils.py -> build/lib",
        "latency p100 of commit b200",
        DIFF,
        "".join(f"2026-01-05T10:00:00.1234567Z {line}\n" for line in DIFF.splitlines()),
    ],
)
def test_what_is_quoted_or_denied_shows_no_backend(log):
    assert job(log).backend == "unknown"


def test_the_line_after_a_diff_counts_again():
    assert job(DIFF + "hipErrorNoDevice").evidence == ("line 6: hipErrorNoDevice",)


def test_a_cuda_error_counts_though_another_library_found_no_gpu():
    assert job("Could not find cuda drivers on your machine\nRuntimeError: CUDA error: out of memory").backend == "cuda"


def test_a_mere_name_of_other_hardware_beats_cudas_wording_and_is_weak():
    found = job("loading /srv/tuned-gfx1201/model\n" + "CUDA out of memory on cuda:0\n" * 50)
    assert (found.backend, found.is_weak, found.gpu_arch) == ("rocm", True, None)


def test_the_gpu_in_a_processor_is_the_model_only_where_there_is_no_card():
    inside = "| 1| [level_zero:gpu:1]|   Intel(R) UHD Graphics 770|  1.3|\n"
    card = "| 0| [level_zero:gpu:0]|   Intel(R) Arc(TM) A770 Graphics|  1.3|\n"
    assert job(inside).gpu_model == "UHD Graphics 770"
    assert job(card + inside).gpu_model == "Arc A770"


def test_a_series_gives_way_to_the_model_that_the_log_names():
    assert job("GPU 0: AMD Instinct MI300X", job_name="mi300_1: unit").gpu_model == "MI300X"
