import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mining.records import Frame, Rules
from mining.signatures.identity import identify
from mining.signatures.masks import Masked, template_of
from mining.signatures.signature import describe
from tests.signatures.failures import signed, trace

IMA = "RuntimeError: CUDA error: an illegal memory access was encountered"


def test_copies_from_other_machines_have_one_signature():
    def copy(home, address, size, line):
        message = f"ValueError: buffer {address} of {size} is stale, see {home}/src/pool.cc:{line}"
        return trace(message, Frame("take", f"{home}/lib/pool.py", line), Frame("<module>", f"{home}/main.py", line))

    assert signed(copy("/home/ci/work", "0x7f3a10", "2.5 GiB", 10)) == signed(
        copy("C:\\Users\\me", "0xbeef", "512 MiB", 99)
    )


def test_a_page_that_damaged_the_frames_changes_nothing():
    whole = trace("KeyError: 'k'", "pkg/model.py:__init__", "pkg/conv.py:_conv_forward", "train.py:<module>")
    damaged = trace("KeyError: ‘k’", "pkg/model.py:init", "pkg/conv.py:\\_conv\\_forward", Frame(None, "train.py"))
    assert signed(whole) == signed(damaged)


@pytest.mark.parametrize(
    ("frame", "name"),
    [
        (Frame("void ns::Scan<float, 4>::run_pass(int, float*) const"), "ns::Scan::run_pass"),
        (Frame("IA__g_object_unref"), "g_object_unref"),
        (Frame("reduce.isra.7"), "reduce"),
        (Frame("parser::lex::h0123456789abcdef"), "parser::lex"),
        (Frame("??", module="/usr/lib/libcuda.so.550.54"), "libcuda.so"),
        (Frame("-[Table reload:]"), "Table.reload:"),
        (Frame("pkg.libs.cusolver.dpotrs", "pkg/libs/cusolver.pyx"), "cusolver.Xpotrs"),
        (Frame("cublasDestroy_v2"), "cublasDestroy_v2"),
        (Frame("call", "/tmp/inductor/ab/" + "c7" * 26 + ".py"), "call"),
        (Frame(file="src/lexer.rs", line=4), "lexer.rs"),
    ],
)
def test_frame_names(frame, name):
    assert signed(trace("KeyError: 'k'", frame)).frames == (name,)


@pytest.mark.parametrize(
    ("message", "template"),
    [
        ("2 root error(s) found.\n  (0) Unknown: bad filter\n\t [[{{node conv}}]]", "bad filter"),
        ("backend='inductor' raised:\nLoweringException: no rule", "no rule"),
        ("assert 3 == 0\n +  where 3 = len(rows)", "assert <n> == 0"),
        ("k.cu:5:1: warning: unused\nk.cu(7): error: no member 'x'\n  a.x;\n    ^", "no member 'x'"),
        ('it raised\nTraceback (most recent call last):\n  File "a.py", line 1, in f\n    g()\nKeyError: 1', "it raised\nKeyError: <n>"),
    ],
)  # fmt: skip
def test_only_the_gist_of_a_message_is_kept(message, template):
    assert template_of(message) == template


@pytest.mark.parametrize(
    ("failure", "title"),
    [
        (trace("torch.OutOfMemoryError: HIP out of memory. Tried to allocate 2 GiB", "a.py:f"), "GPU out of memory (PyTorch allocator)"),
        (trace(IMA, "torch/cuda/__init__.py:synchronize", "ops/scan.py:fused"), "Illegal memory access in scan.fused (PyTorch)"),
        (trace("Expected: (error) < (limit)", Frame(file="t/gemm_test.cu"), format="gtest", test_id="Gemm.SplitK/2"), "Expected: (error) < (limit) in Gemm.SplitK"),
        (trace("Expected: (error) < (limit), actual: 0.25 vs 0.01", format="gtest", test_id="Gemm.Tall"), "Expected: (error) < (limit), actual: 0.25 vs 0.01 in Gemm.Tall"),
        (trace("RuntimeError: [6421,6421][core.py:1161,run_engine_core] the scheduler stalled"), "the scheduler stalled"),
        (trace("RuntimeError: the actor died in its creation task (pid=5735, ip=10.0.0.2)"), "the actor died in its creation task"),
        (trace("RuntimeError: request cmpl-9f3c77e1aa-0 has no blocks, request_id=R7xk"), "request has no blocks"),
        (trace("RuntimeError: The model answered too few questions. Got 0.61, expected at least 0.8. See the log"), "The model answered too few questions… 0.61, expected at least 0.8"),
        (trace(f"RuntimeError: {'the loader gave up, ' * 8}missing key 'glaze.weight'"), f"{'the loader gave up, ' * 4}the loader gave up… missing key 'glaze.weight'"),
        (trace("Segmentation fault (core dumped)"), "Segmentation fault with no usable stack"),
        (trace(IMA), "Illegal memory access (PyTorch)"),
        (trace("RuntimeError: CUDA error: rocblas_status_invalid_size when calling `rocblas_sgemm(h)`"), "rocBLAS INVALID_SIZE in rocblas_Xgemm (PyTorch)"),
        (trace("a.cu:1: f: block: [0,0,0], thread: [1,0,0] Assertion `i >= 0 && i < 4096` failed."), "Device-side assert: i >= 0 && i < 4096"),
        (trace("ImportError: libcublasLt.so.12: cannot open shared object file"), "Cannot load the GPU library cublasLt"),
        (trace("", "raise", "abort", "ns::Pool::take", format="gdb", error_type="SIGSEGV"), "Segmentation fault in Pool::take"),
        (trace("ValueError: got 1, 2, 3, 4 for shape [2, 2], which cannot be used. Try again later.", "a.py:f"), "ValueError: got 1, 2, 3, 4 for shape [2, 2], which cannot be used in a.f"),
        (trace("AssertionError: Arrays are not equal", test_id="t/test_fft.py::TestFft::test_real[8]"), "Wrong values in test_fft.test_real"),
        (trace("TypeError: scale() takes 2 positional arguments but 3 were given"), "TypeError: scale() takes 2 positional arguments but 3 were given"),
        (trace("RuntimeError: no weights in /mnt/models/kiln-2 for slot 0x7f3a\nSee the manual"), "no weights in kiln-2 for slot …"),
        (trace("KeyError: 'glaze'", error_type=None, message="KeyError: 'glaze'"), "KeyError: 'glaze'"),
        (trace("AssertionError: assert 140611 != 140611", "pool.py:check"), "Values that should differ are equal in pool.check"),
        (trace("AssertionError: assert 0 == 3\n + where 0 = <kiln.Grid object at 0x7f>.cells", "a.py:f"), "Grid.cells is wrong (0, not 3) in a.f"),
        (trace("AssertionError: assert False\n + where False = <function is_hot at 0x7f>(9)", "a.py:f"), "is_hot(9) is False in a.f"),
        (trace("AssertionError: assert False", "a.py:f"), "An asserted condition is false in a.f"),
        (trace("AssertionError: 3 != 4", "a.py:f"), "Values differ (3 and 4) in a.f"),
        (trace("AssertionError: assert 0.61 > 0.8", "a.py:f"), "A value fails its check (0.61 > 0.8) in a.f"),
    ],
)  # fmt: skip
def test_titles_say_what_broke_and_where(failure, title):
    assert signed(failure).title == title


def test_a_bare_compile_status_takes_the_compilers_words_from_its_chain():
    words = trace("cupy.cuda.compiler.CompileException: k.cu(3): error: unknown type name 'half4'")
    failure = trace("NVRTCError: HIPRTC_ERROR_COMPILATION (6)", chain=(words,))
    assert identify(failure).error_code == "nvrtc:COMPILATION"
    assert signed(failure).title == "CompileException: unknown type name 'half4'"


def test_describe_gives_the_reasons():
    frames = (
        "lib/check.py:check_status",
        "lib/retry.py:again",
        "lib/pool.py:take",
        "lib/pool.py:take",
        "_pytest/runner.py:call",
    )
    failure, rules = trace("ValueError: slot 0x1f is stale", *frames), Rules(skip_frames=("^lib/retry",))
    described = describe(failure, identify(failure), rules)
    assert [(note.counted, note.why) for note in described.frames] == [
        (False, "raises or reports the error"),
        (False, "matches skip_frames"),
        (True, "position 1"),
        (False, "repeats an inner frame"),
        (False, "test harness"),
    ]
    assert described.masked == (Masked("address", "0x1f"),)
    assert described.signature == signed(failure, skip_frames=rules.skip_frames)
    assert described.signature.frames == ("pool.take",)


def test_a_stack_of_plumbing_counts_only_where_there_is_nothing_else():
    assert signed(trace("", "PyEval_EvalCode", "main", format="gdb")).frames == ("PyEval_EvalCode", "main")
    assert signed(trace("ValueError: no such slot", "PyEval_EvalCode", "main")).frames == ()


PIECES = st.sampled_from(["CUDA error: ", "cudaError", "hipErrorX", "0x", "77", "(", "[", "<", "/", "\\", "::", ".py", "\n", "\ud800", "\0", " ", "test_", "|", "Xid (): "])  # fmt: skip
TEXT = st.lists(PIECES | st.text(max_size=5), max_size=12).map("".join)
MAYBE = st.none() | TEXT


@settings(max_examples=300, derandomize=True, deadline=None)
@given(TEXT, MAYBE, TEXT, MAYBE, st.lists(st.builds(Frame, MAYBE, MAYBE, st.none(), MAYBE), max_size=3))
def test_any_text_gets_a_one_line_title_and_a_unit_vector(message, error_type, detail, test_id, frames):
    signature = signed(trace("", *frames, message=message, error_type=error_type, detail=detail, test_id=test_id))
    assert len(signature.title.splitlines()) == 1
    assert len(signature.terms) == len(set(signature.terms)) == len(signature.weights)
    assert sum(weight**2 for weight in signature.weights) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("piece", ["a/", "(1,", "<", "1.", " ", 'File "\n', "CUDA error: 9", "Error: "])
def test_a_huge_failure_gives_a_small_signature(piece):
    text = piece * 200_000
    signature = signed(trace("", Frame(text, text, 1, text), message=text, detail=text, error_type=text, test_id=text))
    assert max(len(signature.title), len(signature.hard_key)) < 300
    assert len(signature.template) < 4000


def test_an_id_does_not_depend_on_the_title_or_the_weights():
    script = """
import sys
from mining.signatures import terms, titles
from tests.signatures.failures import signed, trace
if sys.argv[1:]:
    terms._FRAME_DECAY, titles._WHAT_CHARS = 2, 20
signature = signed(trace("ValueError: the tile does not fit its grid", "a.py:f", "b.py:g"))
print(signature.signature_id, signature.title, signature.weights, sep="\\n")
"""
    before, after = (
        subprocess.check_output([sys.executable, "-c", script, *more]).splitlines() for more in ([], ["x"])
    )
    assert [one == other for one, other in zip(before, after, strict=True)] == [True, False, False]


def test_only_grouping_itself_imports_scikit_learn():
    modules = "mining.pipeline.mine.steps, mining.matching.match, mining.pipeline.mine.titles, mining.cli.app"
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; sys.exit('sklearn' in sys.modules)"], check=True)
