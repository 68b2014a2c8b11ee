"""One observation about a machine, and how much each kind of observation counts."""

from enum import IntEnum
from typing import Literal, NamedTuple

Aspect = Literal[
    "backend", "os", "gpu_model", "gpu_arch", "driver_version", "toolkit_version", "framework_version", "image"
]

# A fact's backend is one of these, or else an accelerator or API that is stored under the backend `other`.
BACKENDS = ("cuda", "rocm", "xpu", "mps", "other", "cpu", "unknown")
# These run on any vendor's GPU.
PORTABLE_APIS = ("vulkan", "opencl", "directml", "webgpu", "opengl")
# The backend of a fact that shows a GPU, but not whose.
SOME_GPU = "gpu"
OTHER_NAMES = {
    **dict.fromkeys(("hip", "amdgpu", "migraphx"), "rocm"),
    "sycl": "xpu",
    "metal": "mps",
    "cann": "ascend",
    "npu": "other",
    **dict.fromkeys(("hpu", "habana"), "gaudi"),
    **dict.fromkeys(("neuronx", "trainium", "inferentia"), "neuron"),
    "cambricon": "mlu",
    "dml": "directml",
    "webgl": "opengl",
    "wgpu": "webgpu",
}


class Strength(IntEnum):
    """The order of evidence. The data files use these names, in lower case."""

    WORDING = 10  # "cuda" in a setting, which other hardware has too
    ABSENCE = 13  # a log says that CUDA is not there
    CUDA_ERROR = 14  # which ROCm builds print too
    WORD = 18  # a vendor's name for something, anywhere in a log
    MENTION = 25  # a word in prose
    HINT = 35  # a package or file that is installed, and may be unused
    BUILD = 50  # what the framework was built for; the shape of a path
    CPU_RUNNER = 56  # below NAME, since a GPU build is compiled on a machine with no GPU
    NAME = 62  # a job's name, an issue's label or title, a field of a report's form
    VENDOR = 70  # an error or library that only one vendor has
    RUNNER = 80
    DEVICE = 90  # reported by the machine at run time
    PORTABLE = 120  # Vulkan, OpenCL and the like at work, which run on any vendor's device
    RULE = 1000  # the user's configuration


class Fact(NamedTuple):
    aspect: Aspect
    value: str
    strength: Strength
    seen: str
    # The document's field that showed it, such as "job name"; empty for its text.
    field: str = ""
    line: int = 0
    # It holds only on this backend: ROCm devices have a "compute capability" too.
    needs_backend: str | None = None

    def at_most(self, ceiling: Strength) -> "Fact":
        return self._replace(strength=min(self.strength, ceiling))

    def describe(self) -> str:
        return f"{self.field or f'line {self.line}'}: {self.seen}"
