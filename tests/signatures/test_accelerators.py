"""Errors of accelerators, offload runtimes and GPU libraries have a category, and a code where they give one."""

import pytest

from mining.signatures.identity import identify
from tests.signatures.failures import trace


@pytest.mark.parametrize(
    ("text", "category", "code", "accelerator"),
    [
        ("XlaRuntimeError: INTERNAL: Mosaic failed to compile TPU kernel: bad layout", "kernel_compile", None, "tpu"),
        ("XlaRuntimeError: XLA:TPU compile permanent error. Ran out of memory in memory space vmem", "out_of_memory", "runtime:2", "tpu"),
        ("RuntimeError: TPU initialization failed: the device is busy", "setup", None, "tpu"),
        ("RuntimeError: NPU function error: sync(), error code is 507014", "hang", "acl:AICORE_TIMEOUT", "ascend"),
        ("aclrtSetDevice(id) failed: 507033", "setup", "acl:DEV_SETUP_ERROR", "ascend"),
        ("Communication_Error_Timeout(EI0002): no answer from rank 3", "collective", None, "ascend"),
        ("RuntimeError: Graph compile failed. synStatus=synStatus 26 [Generic failure].", "kernel_compile", None, "gaudi"),
        ("RuntimeError: synStatus=8 [Device not found] Device acquire failed.", "setup", "synapse:NO_DEVICE_FOUND", "gaudi"),
        ("RuntimeError: FATAL ERROR :: MODULE:PT_DEVMEM Allocation failed for size::64", "out_of_memory", "runtime:2", "gaudi"),
        ("[NCC_EVRF029] Operation sort is not supported on trn2.", "kernel_compile", None, "neuron"),
        ("RuntimeError: nrt_execute status=1006", "illegal_access", "nrt:EXEC_OOB", "neuron"),
        ("RuntimeError: nrt_execute status=1205", "hardware", "nrt:EXEC_HW_ERR_REPAIRABLE_HBM_UE", "neuron"),
        ("RuntimeError: NRT_NETWORK_PROXY_FAILURE", "collective", "nrt:NETWORK_PROXY_FAILURE", "neuron"),
        ("EZ9999: exception of fftsplus aicore error, core id is 2", "launch", "acl:AICORE_EXCEPTION", "ascend"),
        ("JaxRuntimeError: INTERNAL: Program continuator halted unexpectedly", "device_assert", None, "tpu"),
        ("PluginInterface error: Error in cuStreamSynchronize: misaligned address", "illegal_access", "runtime:716", None),
        ("OFFLOAD ERROR: memory access fault by GPU 2 at virtual address 0x10", "illegal_access", None, None),
        ("RuntimeError: TT_FATAL @ pool.cpp:37: rows % 32 == 0", "internal_assert", None, "tenstorrent"),
        ("Accelerator Fatal Error: call to cuLaunchKernel returned error 701: Launch out of resources", "launch", "runtime:701", None),
        ("ACC: CRAY_ACC_ERROR - Variable not found in present table", "device_mismatch", None, None),
        ('"PluginInterface" error: Error in cuStreamSynchronize: misaligned address', "illegal_access", "runtime:716", None),
        ("omptarget fatal error 1: failure of target construct while offloading is mandatory", "other", None, None),
        ("[AdaptiveCpp Error] from queue.cpp:9 @ wait(): no stream (error code = CUDA:700)", "illegal_access", "runtime:700", None),
        ("MemoryError: RMM failure at: pool.hpp:276: Maximum pool size exceeded", "out_of_memory", "runtime:2", None),
        ("Error Code 3: API Usage Error (Parameter check failed at: network.cpp)", "math_library", None, None),
        ("node-3: Test NCCL failure common.cu:958 'internal error'", "collective", "nccl:INTERNAL_ERROR", None),
        ("# Out of bounds values : 4 FAILED", "collective", None, None),
    ],
)  # fmt: skip
def test_an_error(text, category, code, accelerator):
    found = identify(trace(text))
    assert (found.is_gpu, found.category, found.error_code, found.accelerator) == (True, category, code, accelerator)


@pytest.mark.parametrize(
    "text",
    [
        "ValueError: neuron 12 is out of memory slots",
        "OSError: request failed, error code: 507035",
        "AssertionError: cudaGetDeviceCount returned 2 devices",
        "# Out of bounds values : 0 OK",
    ],
)
def test_a_look_alike_is_no_gpu_error(text):
    assert not identify(trace(text)).is_gpu
