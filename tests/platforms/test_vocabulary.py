"""What a log's choices and bare names show about its backend."""

import pytest

from mining.assets import knowledge
from mining.records import Identity, Trace
from tests.platforms.support import job, reader

STACKS = knowledge("platforms/data/vocabulary.toml")
FILLER = "step done\n" * 50


def failure(log, message="it stopped", format="python", **fields):
    last = log.count("\n") + 2
    trace = Trace(format=format, line_start=last, line_end=last, error_line=last, message=message)
    return reader("ci_job", f"{log}\n{message}", **fields).near(trace, Identity(category="other"))


def stack(found):
    return found.accelerator or found.backend


@pytest.mark.parametrize("name", STACKS)
def test_each_word_in_an_error_names_its_stack(name):
    texts = [STACKS[name]["example"], *STACKS[name]["words"]]
    assert [text for text in texts if stack(failure("", text)) != name] == []


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        ("opening h264_nvenc", "cuda"),
        ("opening h264_nvenc\n" + FILLER, "unknown"),
        ("opening h264_nvenc\n" * 3 + FILLER, "cuda"),
        ("linking cuda_utils\nlinking rocfft", "rocm"),
        ("linking cuda_utils\nlinking rocfft\nlinking sycl_utils", "unknown"),
        ("OpenCL error: no kernel of that name", "opencl"),
        ("cmake -DWITH_CUDA=OFF -DWITH_SYCL:BOOL=OFF --without-rocm", "unknown"),
        ("Collecting nvidia-cudnn-cu12\nSetting up libvulkan1 (1.3)", "unknown"),
        ("checking for OpenCL... no", "unknown"),
        ("    # the same as in cutlass", "unknown"),
        ("@@ -1,1 +1,1 @@\n-import cupy\n+import cudf", "unknown"),
        ("GPU available: False\nloading cuda_utils", "unknown"),
        ("platform linux -- Python 3.12.1\nloading conv_metal", "unknown"),
        ("cc -licudata /lib/libicudata.so -o barracuda", "unknown"),
        ("AddIndexToForumThreads on bare-metal, in ascending order", "unknown"),
    ],
)
def test_the_names_in_a_log_are_a_weak_last_resort(log, expected):
    found = failure(log)
    assert (stack(found), found.is_weak) == (expected, expected != "unknown")


def test_names_never_move_a_linters_finding_or_a_known_backend():
    assert failure("reading rocfft", "rocfft is misspelt", format="finding").backend == "unknown"
    assert failure("linking rocfft", job_name="cpu tests").backend == "cpu"
    assert failure("linking rocfft\nLoaded cuDNN version 8907").backend == "cuda"


@pytest.mark.parametrize(
    ("log", "expected", "is_weak"),
    [
        ("#SBATCH --gres=gpu:l4:2", "cuda", False),
        ("SLURM_JOB_PARTITION=gpu-mi250", "rocm", False),
        ("#SBATCH --gres=gpu:2\n#SBATCH --partition=batch", "unknown", False),
        ("CUDA out of memory\nsrun: error: frontier04211: task 0: Killed", "rocm", True),
        ("Not found device: rocm:0\nFound device: metal:0", "mps", False),
        ("Device 0: NVIDIA RTX 3060\nvkQueueSubmit failed -4", "vulkan", False),
        ("Device 0: NVIDIA RTX 3060\nvkCreateInstance: VK_ERROR_INCOMPATIBLE_DRIVER", "cuda", False),
        ("failed call to cuInit: CUDA_ERROR_NO_DEVICE", "unknown", False),
    ],
)
def test_what_a_job_asked_for_or_chose(log, expected, is_weak):
    found = job(log)
    assert (stack(found), found.is_weak) == (expected, is_weak)
