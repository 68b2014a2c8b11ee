"""What a log says of its image, packages and versions, and what an error's origin adds."""

import pytest

from mining.platforms.detect import PlatformReader
from mining.records import Document
from tests.platforms.support import job, near, reader

CUPY_HEADER = """\
Python Version            : 3.11.9
CuPy Version              : 13.2.0
CuPy Platform             : {platform}
NumPy Version             : 1.26.4
Cython Build Version      : 0.29.36
CUDA Driver Version       : {driver}
CUDA Runtime Version      : {runtime}
cuBLAS Version            : 120405
"""


@pytest.mark.parametrize(
    ("platform", "driver", "runtime", "backend", "toolkit"),
    [("NVIDIA CUDA", 12060, 12040, "cuda", "12.4"), ("AMD ROCm", 60342131, 60241133, "rocm", "6.2")],
)
def test_cupys_header(platform, driver, runtime, backend, toolkit):
    found = job(CUPY_HEADER.format(platform=platform, driver=driver, runtime=runtime))
    assert (found.backend, found.toolkit_version, found.driver_version) == (backend, toolkit, f"API {driver}")
    assert (found.framework_version, found.packages) == ("cupy 13.2.0", ("cupy==13.2.0", "numpy==1.26.4"))


def test_the_image_in_use_beats_those_that_are_pulled():
    log = "+ docker pull tools/lint:3\nUsing Docker image: example/server:v2\n+ docker pull tools/upload:1\n"
    assert job(log).image == "example/server:v2"
    assert job(log, image="example/server:v3").image == "example/server:v3"


@pytest.mark.parametrize("line", ["Image: ubuntu-22.04", "image: photos/cat.png", "Processing image: 3:4"])
def test_other_images_are_no_containers(line):
    assert job(line).image is None


def test_the_last_listing_of_a_package_wins_whatever_its_spelling():
    log = "Successfully installed Blur_Kit-0.3 tiles-1.0\nrunning\nInstalled 1 package in 2ms\n + blur-kit==0.4\n"
    assert job(log).packages == ("blur-kit==0.4", "tiles==1.0")


def test_a_listing_ends_at_its_first_other_line():
    assert job("Package  Version\n-------  -----\ntiles    1.0\nNow the tests.\nepoch 3\n").packages == ("tiles==1.0",)


def test_a_failure_does_not_carry_the_documents_packages():
    assert near(reader("ci_job", "Successfully installed tiles-1.0"), 1).packages == ()


def test_bytes_are_read_in_place_of_the_text():
    document = Document(origin="test", external_id="1", kind="ci_job", project="app", text="platform win32 --")
    found = PlatformReader(document, text="🚀 é\n🚀 GPU 0: NVIDIA H100\n".encode()).overall()
    assert (found.os, found.gpu_model, found.evidence) == ("unknown", "H100", ("line 2: H100",))


def test_a_portable_stack_beats_the_cards_vendor_and_keeps_the_card():
    page = reader("report", "GPU: RTX 4090\nthe device is lost")
    found = near(page, 2, backend="other", accelerator="vulkan", is_gpu=True)
    assert (found.backend, found.accelerator, found.gpu_arch) == ("other", "vulkan", "sm_89")


def test_metal_implies_macos():
    found = near(reader("ci_job", "the buffer is too large"), 1, backend="mps", is_gpu=True)
    assert (found.backend, found.os) == ("mps", "macos")


def test_an_error_does_not_overrule_its_jobs_backend():
    assert near(reader("ci_job", "GPU 0: NVIDIA H100"), 1, backend="other", is_gpu=True).backend == "cuda"
