import pytest
from hypothesis import given
from hypothesis import strategies as st

from mining.text.redaction import redact

# Built from parts, so that no scanner takes this file for a leak.
FILLER = "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYzA1b"
SECRETS = [
    ("remote: {}", "ghp_" + FILLER),
    ("using {} now", "github_pat_11" + FILLER + "_" + FILLER),
    ("token {}", "glpat-" + FILLER[:20]),
    ("login({})", "hf_" + FILLER[:34]),
    ("id {} end", "AKIA" + FILLER[:16].upper()),
    ("{}", "xoxb-" + "1234567890-" + FILLER),
    ("post https://hooks.slack.com/services/{}", "T0000/B0000/" + FILLER[:24]),
    ("key={}", "sk-proj-" + FILLER),
    ("jwt {}", "eyJ" + FILLER + ".eyJ" + FILLER + "." + FILLER),
    ("git clone https://ci:{}@git.example.com/kiln.git", "hunter2"),
    ("redis://:{}@cache:6379/0", "p@ss:word"),
    ("+ curl -s -u ci:{} https://example.com", "opensesame"),
    ("GET https://b.example.com/x?X-Amz-Expires=300&X-Amz-Signature={}&a=1", FILLER),
    ("https://a.example.com/log?sv=2024&sig={}", "q%2Bw%2Fe4r5t6y%3D"),
    ("> Authorization: Basic {}", "Y2k6aHVudGVyMg=="),
    ("{{'authorization': 'token {}'}}", FILLER),
    ("+ export AWS_SECRET_ACCESS_KEY={}", "wJ/" + FILLER),
    ("  WANDB_API_KEY: {}", FILLER),
    ('{{"password": "{}"}}', "correct-horse"),
    ("docker login --password {} registry", "s3cretvalue"),
]


@pytest.mark.parametrize(("line", "secret"), SECRETS)
def test_a_secret_goes_and_its_surroundings_stay(line, secret):
    before, after = line.format("\0").split("\0")
    redacted = redact(f"first\n{line.format(secret)}\nlast é")
    assert secret not in redacted
    assert redacted.startswith(f"first\n{before}[REDACTED:")
    assert redacted.endswith(f"]{after}\nlast é")
    assert redact(redacted) == redacted


@pytest.mark.parametrize("end", ["-----END RSA PRIVATE KEY-----\n", ""])
@pytest.mark.parametrize("stamp", ["", "2026-03-03T10:00:00.0000000Z "])
def test_a_private_key_goes_without_moving_lines(stamp, end):
    body = f"{stamp}{FILLER}{FILLER[:28]}\n" * 5
    text = f"{stamp}-----BEGIN RSA " + f"PRIVATE KEY-----\n{body}{stamp}{end}\nValueError: here\n"
    redacted = redact(text)
    assert FILLER not in redacted
    assert redacted.split("\n").index("ValueError: here") == text.split("\n").index("ValueError: here")


@pytest.mark.parametrize(
    "line",
    [
        "GITHUB_TOKEN: ***",
        "export HF_TOKEN=${HF_TOKEN}",
        "login(password=args.password, api_key=None)",
        "pad_token=tokenizer.eos_token",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "see http://localhost:8080/x@y and git@example.com:kiln/kiln.git",
        "task-0123456789abcdef0123456789abcdef0123 failed",
    ],
)
def test_look_alikes_stay(line):
    assert redact(line) == line


@given(st.lists(st.one_of(st.text(), st.sampled_from([line.format(secret) for line, secret in SECRETS] + ["\n"]))))
def test_line_numbers_never_move(parts):
    text = "".join(parts)
    assert redact(text).count("\n") == text.count("\n")
